import { findHeader, type Header } from './header.js';
import type { RecipientJob } from './job.js';
import { type Layout, layoutOf, noPhoneColumn } from './layout.js';
import { badFile, figure, LIMITS, tooLarge } from './limits.js';
import { isFilled, type Row, type Table } from './table.js';

/** A table whose header has been understood. */
export interface List {
  table: Table;
  layout: Layout;
  /** The rows below the header that are not empty. */
  rows: AsyncIterable<Row[]>;
}

/** Hands the first table that has a phone column to `use`: a workbook may open with a sheet of remarks. */
export async function withList<T>(
  tables: AsyncIterable<Table>,
  job: RecipientJob,
  use: (list: List) => Promise<T>,
): Promise<T> {
  let firstHeader: Header | undefined;
  for await (const table of tables) {
    try {
      const rows = filledRowsOf(table);
      const top = await topOf(rows);
      const header = findHeader(top, job);
      firstHeader ??= header;
      if (!header?.namesPhone) continue;
      const below = top.filter(({ number }) => number > header.row);
      return await use({ table, layout: layoutOf(header, job), rows: joined(below, rows) });
    } finally {
      await table.rows.return();
    }
  }
  if (firstHeader) throw noPhoneColumn(firstHeader, job);
  throw badFile('The file has no rows. Add a header row, then a row for each person.');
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
