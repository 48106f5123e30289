import { type Line, type Piece, styled, textOf } from './text.js';

/** A column of these, such as `1,200`, `3.4 s` or `-`, is aligned to the right. */
const FIGURE = /^(?:[<~]?\d[\d,.]*(?: ?[a-z%/]{1,3})?(?: \d+ [a-z]+)?|-|)$/;

/** The lines of a table. Without headings, it is a list of names and values. */
export function table(rows: Piece[][], headings?: string[]): Line[] {
  const all = headings ? [headings.map((heading) => styled('dim', heading)), ...rows] : rows;
  const texts = (of: Piece[][], column: number) => of.map((row) => textOf(row[column] ?? ''));
  const columns = (all[0] ?? []).map((_, column) => ({
    width: texts(all, column).reduce((most, text) => Math.max(most, text.length), 0),
    isFigures: headings !== undefined && texts(rows, column).every((text) => FIGURE.test(text)),
  }));
  return all.map((row) =>
    columns.flatMap(({ width, isFigures }, column) => {
      const cell = row[column] ?? '';
      const gap = ' '.repeat(width - textOf(cell).length);
      return isFigures ? [gap, cell, '  '] : [cell, gap, '  '];
    }),
  );
}

/** A table of what a list call gave, which says so if there is nothing, or more. */
export function pageLines<Item>(
  { data, next = null }: { data: Item[]; next?: string | null },
  what: string,
  headings: string[],
  rowOf: (item: Item) => Piece[],
): Line[] {
  if (data.length === 0) return [`There are no ${what}.`];
  return [
    ...table(data.map(rowOf), headings),
    ...(next === null ? [] : [styled('dim', 'There may be more: raise --limit.')]),
  ];
}
