/** Why a cell or a row cannot be used, with the fix. */
export interface Fault {
  fault: string;
}

/** A cell that is costly to read is a function, so that only the columns in use are paid for. */
export type Cell = string | Fault | (() => string);

export interface Row extends Partial<Fault> {
  /** As the spreadsheet shows it. */
  number: number;
  cells: (Cell | undefined)[];
}

/** What every file format is reduced to. */
export interface Table {
  /** In file order, a few hundred at a time. */
  rows: AsyncGenerator<Row[], void>;
  /** Whether a row with more cells than the header means that a stray separator has shifted them. */
  cellsCanShift: boolean;
  /** What was assumed; complete once the rows have been read. */
  notes(): string[];
}

export function readCell(cell: Cell | undefined): string | Fault {
  if (typeof cell === 'object') return cell;
  return (typeof cell === 'function' ? cell() : (cell ?? '')).trim();
}

export function hasContent(cell: Cell | undefined): boolean {
  return readCell(cell) !== '';
}

export function isFilled(row: Row): boolean {
  return row.fault !== undefined || row.cells.some(hasContent);
}
