import { columnsOf, parameterColumnsOf } from '../core/fill.js';
import { addressReader } from './addresses.js';
import { neededText, textIn } from './cells.js';
import type { LeftOutRow, Problem, Recipient, RecipientJob } from './job.js';
import { type Column, columnNamed, type Layout } from './layout.js';
import { quoted } from './limits.js';
import type { Address } from './phones/address.js';
import { hasContent, type Row, readCell } from './table.js';
import { timeZoneReader } from './time-zones.js';

/** A usable row, which may yet turn out to be a duplicate. */
export interface RowCandidate {
  recipient: Recipient;
  address: Address;
  foldedCells: number;
  defaultedCells: number;
}

/** Of a cell that is only kept for the report. */
const MAX_KEPT_CHARS = 1000;

/** Meta refuses line breaks, tabs and runs of spaces in a parameter. A lone no-break space, as in `20 %`, stays. */
const EXTRA_SPACE = /\s{2,}|[\t-\r\u2028\u2029]/g;

/** Turns each row into a recipient, or into the first problem that it has. */
export class RowReader {
  private readonly readAddress: ReturnType<typeof addressReader>;
  private readonly isParameter: boolean[];
  private readonly defaults: (string | undefined)[];
  private readonly kept: Column[];
  private readonly readTimeZone = timeZoneReader();

  constructor(
    private readonly job: RecipientJob,
    private readonly layout: Layout,
    private readonly cellsCanShift: boolean,
  ) {
    const parameters = parameterColumnsOf(job.content);
    this.isParameter = columnsOf(job.content).map((name) => parameters.includes(name));
    const defaults = new Map(Object.entries(job.defaults ?? {}));
    this.defaults = columnsOf(job.content).map((name) => defaults.get(name));
    this.kept = (job.keep ?? []).map((name) => columnNamed(name, layout.header, `keep names ${quoted(name)}`));
    this.readAddress = addressReader(layout, job.country);
  }

  read(row: Row): RowCandidate | LeftOutRow {
    const result = this.check(row);
    if (!('message' in result)) return result;
    const address = this.readAddress(row);
    const { to, contact } =
      'fault' in address ? { to: shownText(row, this.layout.phone), contact: undefined } : address;
    const values = [...this.layout.values, ...this.kept].map((column) => shownText(row, column));
    return { ...result, reason: 'rejected', to, contact, values };
  }

  private check(row: Row): RowCandidate | Problem {
    const fault = row.fault ?? this.shiftIn(row);
    if (fault) return problem(row, undefined, fault);
    const address = this.readAddress(row);
    if ('fault' in address) return problem(row, address.column, address.fault);
    const timeZone = this.layout.timeZone && this.timeZoneIn(row, this.layout.timeZone);
    if (typeof timeZone === 'object') return timeZone;

    const values: string[] = [];
    let foldedCells = 0;
    let defaultedCells = 0;
    for (const column of this.layout.values) {
      const standIn = this.defaults[values.length];
      const takesDefault = standIn !== undefined && !hasContent(row.cells[column.index]);
      if (takesDefault) defaultedCells += 1;
      const text = takesDefault ? standIn : neededText(row, column);
      if (typeof text !== 'string') return problem(row, column, text.fault);
      const value = this.isParameter[values.length] ? text.replace(EXTRA_SPACE, ' ') : text;
      if (value !== text) foldedCells += 1;
      values.push(value);
    }
    const objection = this.job.check?.(values);
    if (objection) return problem(row, undefined, objection);
    for (const column of this.kept) values.push(shownText(row, column));
    const recipient = { row: row.number, to: address.to, contact: address.contact, values, timeZone };
    return { recipient, address, foldedCells, defaultedCells };
  }

  private shiftIn({ cells }: Row): string | undefined {
    const width = this.layout.header.names.length;
    if (!this.cellsCanShift || cells.length <= width || !cells.slice(width).some(hasContent)) return undefined;
    return `This row has ${cells.length} cells and the header has ${width}. Put quotes around a cell that holds the separator.`;
  }

  private timeZoneIn(row: Row, column: Column): string | Problem {
    const text = neededText(row, column);
    if (typeof text !== 'string') return problem(row, column, text.fault);
    return (
      this.readTimeZone(text) ??
      problem(row, column, `${quoted(text)} is not a time zone's full name. Write one such as America/Sao_Paulo.`)
    );
  }
}

/** Even a cell that could not be sent is shown as it is. */
function shownText(row: Row, column: Column): string {
  const text = [textIn(row, column), readCell(row.cells[column.index])].find((each) => typeof each === 'string');
  return text?.slice(0, MAX_KEPT_CHARS) ?? '';
}

function problem(row: Row, column: Column | undefined, message: string): Problem {
  return { row: row.number, column: column?.name ?? '', message };
}
