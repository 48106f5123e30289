import { textIn } from './cells.js';
import { findHeader, type Header } from './header.js';
import type { RecipientJob } from './job.js';
import { columnsIn, type Layout, layoutOf, noPhoneColumn } from './layout.js';
import { badFile, figure, LIMITS, listed, tooLarge } from './limits.js';
import { type Fault, isFilled, type Row, type Table } from './table.js';
import { usualPhoneColumns } from './usual-columns.js';

/** A table whose header has been understood. */
export interface List {
  table: Table;
  layout: Layout;
  /** The rows below the header that are not empty. */
  rows: AsyncIterable<Row[]>;
}

/** The start of a file, for choosing its columns. */
export interface Peek {
  columns: string[];
  /** Null if none fits, or several do. */
  phoneColumn: string | null;
  rows: string[][];
}

const PEEKED_ROWS = 5;
const PEEKED_CHARS = 200;

/** A table with its header found. */
interface Opened {
  table: Table;
  header: Header;
  /** The first rows below the header. */
  top: Row[];
  rest: AsyncIterable<Row[]>;
}

/** Gives the first table that has a phone column to `use`: a workbook may open with a sheet of remarks. */
export async function withList<T>(
  tables: AsyncIterable<Table>,
  job: RecipientJob,
  use: (list: List) => Promise<T>,
): Promise<T> {
  let firstHeader: Header | undefined;
  for await (const { table, header, top, rest } of opened(tables, job)) {
    firstHeader ??= header;
    if (!header.namesPhone) continue;
    const layout = layoutOf(header, sampleOf(top), job);
    const countries = layout.countries.map(({ name }) => name);
    const note = countries.length > 0 ? [`Each row's country comes from ${listed(countries)}.`] : [];
    return await use({
      table: { ...table, notes: () => [...table.notes(), ...note] },
      layout,
      rows: joined(top, rest),
    });
  }
  throw firstHeader ? noPhoneColumn(firstHeader, job) : noRows();
}

export async function peekFile(tables: AsyncIterable<Table>, job: RecipientJob): Promise<Peek> {
  let first: Peek | undefined;
  for await (const { header, top } of opened(tables, job)) {
    const columns = columnsIn(header);
    const phones = usualPhoneColumns(columns, sampleOf(top));
    const shown = (text: string | Fault): string => (typeof text === 'string' ? text.slice(0, PEEKED_CHARS) : '');
    const peek = {
      columns: columns.map(({ name }) => name),
      phoneColumn: (phones.length === 1 && phones[0]?.name) || null,
      rows: top.slice(0, PEEKED_ROWS).map((row) => columns.map((column) => shown(textIn(row, column)))),
    };
    if (header.namesPhone) return peek;
    first ??= peek;
  }
  if (!first) throw noRows();
  return first;
}

async function* opened(tables: AsyncIterable<Table>, job: RecipientJob): AsyncGenerator<Opened, void> {
  for await (const table of tables) {
    try {
      const rest = filledRowsOf(table);
      const top = await topOf(rest);
      const header = findHeader(top, job);
      if (header) yield { table, header, top: top.filter(({ number }) => number > header.row), rest };
    } finally {
      await table.rows.return();
    }
  }
}

function sampleOf(top: Row[]): Row[] {
  return top.slice(0, LIMITS.headerSearchRows);
}

function noRows(): Error {
  return badFile('The file has no rows. Add a header row, then a row for each person.');
}

async function* filledRowsOf(table: Table): AsyncGenerator<Row[], void> {
  for await (const rows of table.rows) {
    // Row numbers count, so that endless empty rows are refused too. The margin is for titles and the header.
    if ((rows.at(-1)?.number ?? 0) > LIMITS.rows + LIMITS.headerSearchRows) {
      throw tooLarge(`The file has more than ${figure(LIMITS.rows)} rows. Split it between campaigns.`);
    }
    yield rows.filter(isFilled);
  }
}

async function topOf(pieces: AsyncIterator<Row[], void>): Promise<Row[]> {
  let top: Row[] = [];
  while (top.length < LIMITS.headerSearchRows) {
    const piece = await pieces.next();
    if (piece.done) break;
    top = top.concat(piece.value);
  }
  return top;
}

async function* joined(first: Row[], rest: AsyncIterable<Row[]>): AsyncGenerator<Row[], void> {
  yield first;
  yield* rest;
}
