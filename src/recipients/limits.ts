import { FairlaneError } from '../core/refusal.js';

export const LIMITS = {
  rows: 10_000_000,
  columns: 1_000,
  /** Excel's own limit. */
  cellChars: 32_767,
  lineChars: 1_000_000,
  /** The header is looked for among this many rows that are not empty. */
  headerSearchRows: 50,
  timeZones: 1_000,
  problems: 1_000,
  unpackedBytes: 2 * 1024 ** 3,
  /** A real workbook unpacks to some 5 to 50 times its size. */
  unpackedRatio: 200,
  workbookParts: 10_000,
  /** Of a workbook's styles or its list of sheets, which are held in memory. */
  indexPartBytes: 32 * 1024 ** 2,
  xmlDepth: 64,
} as const;

export function badFile(message: string): FairlaneError {
  return new FairlaneError('invalid_file', message);
}

export function tooLarge(message: string): FairlaneError {
  return new FairlaneError('too_large', message);
}

export function tooManyColumns(row: number): FairlaneError {
  return tooLarge(`Row ${row} has more than ${figure(LIMITS.columns)} columns. Delete those that you don't need.`);
}

export function figure(count: number): string {
  return count.toLocaleString('en');
}

/** A user's text, cut to a length that suits a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

export function listed(names: string[]): string {
  const shown = names.slice(0, 30).map(quoted).join(', ');
  return names.length > 30 ? `${shown} and ${names.length - 30} more` : shown;
}
