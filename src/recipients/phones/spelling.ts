import { parseDigits } from 'libphonenumber-js/max';
import type { Fault } from '../table.js';

export interface Dialled {
  digits: string;
  hasPlus: boolean;
}

/** What spreadsheets and exports put around a number, and what is left without it. */
const WRAPPERS: [RegExp, string][] = [
  [/^['‘’`]\s*/, ''],
  [/^="(.*)"$/, '$1'],
  [/^(?:tel|whatsapp):\s*/i, ''],
  [/^(?:https?:\/\/)?wa\.me\/\+?/i, '+'],
  [/^(\d{7,})[.,]00?$/, '$1'],
  [/(?<=^\d{1,3}(?:,\d{3})*),(?=\d{3}(?:,\d{3})*$)/g, ''],
];

/** The first match names the damage. */
const DAMAGE: [RegExp, string][] = [
  [/^.{80}/s, 'is too long for a phone number. Keep one number in the cell.'],
  [
    /^\+?\d+(?:[.,]\d+)?e[+-]?\d+$/i,
    'has lost digits: a spreadsheet rounded it. Format the column as text, and enter the numbers again.',
  ],
  [/^[-−]/, 'is negative: a spreadsheet may have taken it for a sum. Format the column as text, and enter it again.'],
  [
    // A slash may follow an area code, as in 030/1234567, but not a whole number.
    /\d\D*[,;|\n+].*\d|\/(?<=(?:\d\D*){8})|\/(?:\D*\d){1,4}$/s,
    'seems to hold more than one number. Keep one in the cell.',
  ],
  [/[^\p{Nd}\s\p{Pd}−()[\]./+]|^\D*\+\D*\+/u, 'is not a phone number. Write digits only, such as +44 7700 900123.'],
];

/** Nearly every cell is like this, and needs no closer look. */
const PLAIN = /^\+?[\d(][\d ()-]{0,30}$/;

/** Takes the digits out of a cell, unless it shows signs of damage. A fault continues the cell's text. */
export function dialledIn(cell: string): Dialled | Fault {
  if (PLAIN.test(cell)) return { digits: cell.replace(/\D/g, ''), hasPlus: cell.startsWith('+') };
  let text = cell
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
    .slice(0, 100);
  for (const [wrapper, kept] of WRAPPERS) text = text.replace(wrapper, kept);
  const damage = DAMAGE.find(([sign]) => sign.test(text));
  if (damage) return { fault: damage[1] };
  const digits = parseDigits(text);
  // A digit of a script that the library does not know would be dropped without a word.
  if (/[^\0-\x7f]/.test(text) && digits.length !== (text.match(/\p{Nd}/gu) ?? []).length) {
    return { fault: 'has digits that cannot be read. Write it with 0 to 9.' };
  }
  return { digits, hasPlus: text.includes('+') };
}
