import { spreadsheetError } from '../cells.js';
import { figure, LIMITS, quoted, tooManyColumns } from '../limits.js';
import type { Scratch } from '../scratch.js';
import type { Cell, Row, Table } from '../table.js';
import { type Archive, type Attributes, damaged, type XmlVisitor } from './archive.js';
import { CellText } from './cell-text.js';
import type { NumberFormats } from './number-formats.js';

export interface Sheet {
  name: string;
  part: string;
  hidden: boolean;
}

export interface Workbook {
  archive: Archive;
  formats: NumberFormats;
  sharedStrings: Pick<Scratch, 'stringAt'>;
}

export function sheetTable(sheet: Sheet, workbook: Workbook): Table {
  const visitor = new SheetVisitor(workbook);
  async function* rows(): AsyncGenerator<Row[], void> {
    for await (const _ of workbook.archive.visitInSteps(sheet.part, visitor)) yield visitor.rows.splice(0);
  }
  function notes(): string[] {
    const notes = [`Read the sheet ${quoted(sheet.name)}.`];
    if (visitor.hiddenRows > 0) {
      notes.push(
        `Hidden or filtered rows were read too: ${figure(visitor.hiddenRows)}. Delete those that should not go.`,
      );
    }
    if (workbook.formats.showedRegionalDate) {
      notes.push("Dates in the computer's regional format are written as 2030-12-31. A custom format changes that.");
    }
    return notes;
  }
  return { rows: rows(), cellsCanShift: false, notes };
}

class SheetVisitor implements XmlVisitor {
  readonly rows: Row[] = [];
  hiddenRows = 0;
  private readonly value = new CellText();
  private row: Row = { number: 0, cells: [] };
  private cell: Attributes = {};
  private column = -1;

  constructor(private readonly workbook: Workbook) {}

  open(tag: string, attributes: Attributes): void {
    if (tag === 'c') {
      this.cell = attributes;
      this.column = attributes.r ? columnOf(attributes.r) : this.column + 1;
    } else if (tag === 'row') {
      const number = Number(attributes.r ?? this.row.number + 1);
      if (!Number.isInteger(number) || number <= this.row.number) throw damaged();
      if (attributes.hidden === '1' || attributes.hidden === 'true') this.hiddenRows += 1;
      this.row = { number, cells: [] };
      this.column = -1;
    } else {
      this.value.open(tag);
    }
  }

  text(text: string): void {
    this.value.text(text);
  }

  close(tag: string): void {
    if (tag === 'c') this.keepCell(this.value.take());
    else if (tag === 'row') this.rows.push(this.row);
    else this.value.close(tag);
  }

  private keepCell(stored: string): void {
    if (stored === '') return;
    if (this.column >= LIMITS.columns) throw tooManyColumns(this.row.number);
    this.row.cells[this.column] = cellOf(stored, this.cell, this.workbook);
  }
}

function cellOf(stored: string, { t: type = 'n', s: style = '0' }: Attributes, workbook: Workbook): Cell {
  switch (type) {
    case 's':
      return () => sharedString(Number(stored), workbook);
    case 'n':
      return () => workbook.formats.showNumber(stored, Number(style));
    case 'd':
      return () => workbook.formats.showIsoDate(stored, Number(style));
    case 'e':
      return spreadsheetError(stored);
    case 'b':
      return stored === '1' ? 'TRUE' : 'FALSE';
    default:
      return stored;
  }
}

function sharedString(index: number, workbook: Workbook): string {
  const text = workbook.sharedStrings.stringAt(index);
  if (text === undefined) throw damaged();
  return text;
}

/** `A7` is in column 0, and `AA7` in column 26. */
function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return column - 1;
}
