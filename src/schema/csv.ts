import Papa from 'papaparse';

/** Where a formula would begin: at the start of a cell, or of what is a cell to an Excel that splits at semicolons. */
const FORMULA = /(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[=+\-@＝＋－＠])/g;

/** Lines of CSV in which a spreadsheet finds no formula. */
export function csvOf(lines: unknown[][]): string {
  const inert = lines.map((line) => line.map((cell) => String(cell ?? '').replace(FORMULA, "$1'")));
  return lines.length === 0 ? '' : `${Papa.unparse(inert)}\r\n`;
}
