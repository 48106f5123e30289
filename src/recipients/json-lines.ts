import { LIMITS, tooManyColumns } from './limits.js';
import { keyOf } from './names.js';
import type { Cell, Row, Table } from './table.js';
import { refuseLongLine } from './text.js';

/** The keys met in the first lines make a header, as row 0. Rows are numbered by their line. */
export function jsonLinesTable(opening: string, rest: AsyncIterable<string>): Table {
  return { rows: rowsOf(linesOf(opening, rest)), cellsCanShift: false, notes: () => ['Read as JSON Lines.'] };
}

async function* linesOf(opening: string, rest: AsyncIterable<string>): AsyncGenerator<string[], void> {
  let unread = opening;
  let count = 0;
  for await (const text of rest) {
    const lines = (unread + text).split('\n');
    unread = lines.pop() ?? '';
    count += lines.length;
    refuseLongLine(unread, count + 1);
    yield lines;
  }
  yield unread.split('\n');
}

async function* rowsOf(pieces: AsyncIterable<string[]>): AsyncGenerator<Row[], void> {
  const names: string[] = [];
  const places = new Map<string, number>();
  let number = 0;

  function rowOf(line: string): Row {
    number += 1;
    if (line.trim() === '') return { number, cells: [] };
    const record = recordOf(line);
    if (!record) return { number, cells: [], fault: 'This line is not a JSON object. Write one whole object a line.' };
    const cells: Cell[] = [];
    for (const name in record) cells[places.get(name) ?? placeOfNew(name, record)] = cellOf(record[name]);
    return { number, cells };
  }

  /** `Phone` in one line and `phone` in the next are one column; side by side they are two. */
  function placeOfNew(name: string, record: object): number {
    if (places.size === LIMITS.columns) throw tooManyColumns(number);
    const twin = names.findIndex((known) => keyOf(known) === keyOf(name) && !Object.hasOwn(record, known));
    const place = twin >= 0 ? twin : names.push(name) - 1;
    places.set(name, place);
    return place;
  }

  let headerGiven = false;
  for await (const lines of pieces) {
    const rows = lines.map(rowOf);
    if (!headerGiven && names.length > 0) {
      headerGiven = true;
      rows.unshift({ number: 0, cells: [...names] });
    }
    yield rows;
  }
}

function recordOf(line: string): Record<string, unknown> | undefined {
  try {
    const value = JSON.parse(line);
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function cellOf(value: unknown): Cell {
  if (value === null) return '';
  if (typeof value === 'object') return { fault: 'This value is a list or an object. Write it as a string.' };
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return { fault: 'This number is too long for JSON to keep its digits. Write it as a string.' };
  }
  return String(value);
}
