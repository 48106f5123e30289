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
export function compileContent(content: unknown, columns = columnsOf(content)): (values: readonly string[]) => string {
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

/**
 * Like `compileContent`, but gives an object, for a look at each row of a file: parsing each row's JSON would cost more
 * than reading the row. It is the same object every time, written over.
 */
export function compileInPlace(content: object, columns = columnsOf(content)): (values: readonly string[]) => unknown {
  const filled = JSON.parse(JSON.stringify(content));
  const blanks = blanksIn(filled, columns);
  return (values) => {
    for (const { parent, key, parts } of blanks) {
      let text = '';
      for (const part of parts) text += typeof part === 'string' ? part : (values[part] ?? '');
      parent[key] = text;
    }
    return filled;
  };
}

/** A string with placeholders. Its parts are literal text, and places among a row's values. */
interface Blank {
  parent: Record<string, unknown>;
  key: string;
  parts: (string | number)[];
}

function blanksIn(parent: Blank['parent'], columns: string[]): Blank[] {
  return Object.entries(parent).flatMap(([key, value]) => {
    if (typeof value === 'object' && value !== null) return blanksIn(value as Blank['parent'], columns);
    if (typeof value !== 'string' || !PLACEHOLDER.test(value)) return [];
    return { parent, key, parts: value.split(PLACEHOLDER).map((part, at) => (at % 2 ? columns.indexOf(part) : part)) };
  });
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
