import Papa from 'papaparse';
import { findHeader, likeliestFirst } from './header.js';
import type { RecipientJob } from './job.js';
import { badFile, LIMITS, quoted, tooManyColumns } from './limits.js';
import type { Row, Table } from './table.js';
import { refuseLongLine } from './text.js';

const SEPARATORS = [',', ';', '\t', '|'];

/** Excel's way to state the separator. It does not show this line as a row. */
const SEPARATOR_LINE = /^"?sep=([^\n"])"?[,;\t]*\n/i;

/** `opening` is the first piece of the text, and `rest` the others. */
export function csvTable(opening: string, rest: AsyncIterable<string>, job: RecipientJob): Table {
  const stated = SEPARATOR_LINE.exec(opening);
  const start = opening.slice(stated?.[0].length);
  const separator = stated?.[1] ?? separatorOf(start, job);
  return {
    rows: rowsOf(start, rest, separator),
    cellsCanShift: true,
    notes: () => [`Read as CSV, with cells separated by ${separator === '\t' ? 'tabs' : quoted(separator)}.`],
  };
}

/** The one that gives the best header. Counting separators would be misled by titles and decimal commas. */
function separatorOf(start: string, job: RecipientJob): string {
  const trials = SEPARATORS.flatMap((delimiter) => {
    const { data } = Papa.parse<string[]>(start, { delimiter, newline: '\n' });
    const header = findHeader(numbered(data, 1), job);
    return header ? [{ delimiter, header }] : [];
  });
  return trials.sort((a, b) => likeliestFirst(a.header, b.header))[0]?.delimiter ?? ',';
}

async function* rowsOf(start: string, rest: AsyncIterable<string>, delimiter: string): AsyncGenerator<Row[], void> {
  const parser = new Papa.Parser({ delimiter, newline: '\n' });
  let unread = start;
  let nextRow = 1;

  function takeRows(moreFollows: boolean): Row[] {
    const { data, errors, meta }: Papa.ParseResult<string[]> = parser.parse(unread, 0, moreFollows);
    // An error in the unfinished last row may be only the cut between two pieces.
    const error = errors.find(({ row = 0 }) => row < data.length);
    if (error) {
      throw badFile(
        `Row ${nextRow + (error.row ?? 0)} has a quote that is not closed where its cell ends. ` +
          'Close it, and write a quote inside a quoted cell as "".',
      );
    }
    const rows = numbered(data, nextRow);
    const wide = rows.find(({ cells }) => cells.length > LIMITS.columns);
    if (wide) throw tooManyColumns(wide.number);
    nextRow += rows.length;
    unread = unread.slice(meta.cursor);
    refuseLongLine(unread, nextRow);
    return rows;
  }

  for await (const text of rest) {
    yield takeRows(true);
    unread += text;
  }
  unread += '\n';
  yield takeRows(false);
}

function numbered(records: string[][], firstRow: number): Row[] {
  return records.map((cells, place) => ({ number: firstRow + place, cells }));
}
