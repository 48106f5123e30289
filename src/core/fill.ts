/** `{{column}}` in any string of a message's content stands for that column's cell in a recipient's row. */
const PLACEHOLDER = /\{\{\s*([^{}\s](?:[^{}]*[^{}\s])?)\s*\}\}/;

/** Content as JSON text, in pieces: literal text, and the columns that go between. */
type Piece = string | { column: string };

interface Template {
  template?: unknown;
}

/** The distinct columns that the content uses, in order of appearance. */
export function columnsOf(content: unknown): string[] {
  return [...new Set(piecesOf(content).flatMap((piece) => (typeof piece === 'string' ? [] : piece.column)))];
}

/** The columns used in a template's text parameters, where Meta refuses line breaks, tabs and runs of spaces. */
export function parameterColumnsOf(content: unknown): string[] {
  return columnsOf(textParametersIn((content as Template | null | undefined)?.template));
}

/** Returns a function from a row's values, in `columnsOf` order, to its filled content as JSON text. */
export function compileContent(content: unknown): (values: readonly string[]) => string {
  const columns = columnsOf(content);
  const slots: { before: string; index: number }[] = [];
  let literal = '';
  for (const piece of piecesOf(content)) {
    if (typeof piece === 'string') {
      literal += piece;
    } else {
      slots.push({ before: literal, index: columns.indexOf(piece.column) });
      literal = '';
    }
  }
  return (values) => {
    let json = '';
    for (const { before, index } of slots) json += before + escaped(values[index] ?? '');
    return json + literal;
  };
}

function piecesOf(value: unknown): Piece[] {
  if (typeof value === 'string') {
    // Splitting on a pattern with one group puts the column names at the odd places.
    const parts = value.split(PLACEHOLDER).map((part, place) => (place % 2 ? { column: part } : escaped(part)));
    return ['"', ...parts, '"'];
  }
  if (Array.isArray(value)) return ['[', ...commaSeparated(value.map(piecesOf)), ']'];
  if (typeof value !== 'object' || value === null) return [JSON.stringify(value ?? null)];
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => [`${JSON.stringify(key)}:`, ...piecesOf(member)]);
  return ['{', ...commaSeparated(members), '}'];
}

function commaSeparated(items: Piece[][]): Piece[] {
  return items.flatMap((item, place) => (place === 0 ? item : [',', ...item]));
}

function textParametersIn(value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  const { type, text } = value as { type?: unknown; text?: unknown };
  if (typeof text === 'string' && String(type).toLowerCase() === 'text') return [text];
  return Object.values(value).flatMap(textParametersIn);
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
