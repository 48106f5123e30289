// Finds the phone and country columns that the job does not name, by their names and by what the first rows hold.
import { isUserId } from '../whatsapp/recipient.js';
import { textIn } from './cells.js';
import type { Column } from './layout.js';
import { countryNameOf, phoneRankOf, qualifierOf } from './names.js';
import { callingCodeIn, planOfCountry } from './phones/countries.js';
import type { Row } from './table.js';

/** Seven digits, or what a spreadsheet has made of them. */
const NUMBER = /^(?:\P{Nd}*\p{Nd}){7}|\de\+\d/iu;
const DATE = /^(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4})(?:$|[ T])/;

/** Those that fit best: one, unless the file is unclear. */
export function usualPhoneColumns(columns: Column[], sample: Row[]): Column[] {
  const named = columns.filter(({ name }) => phoneRankOf(name) > 0);
  const filled = named.filter((column) => mostlyHolds(column, sample, isPhone));
  const candidates = filled.length > 0 ? filled : named;
  const topRank = Math.max(...candidates.map(({ name }) => phoneRankOf(name)));
  return candidates.filter(({ name }) => phoneRankOf(name) === topRank);
}

/** In the order in which a row's cells are asked: dialling codes first, then the country that goes with the phone. */
export function usualCountryColumns(columns: Column[], phone: Column, sample: Row[]): Column[] {
  const isCountry = (column: Column): boolean => {
    switch (countryNameOf(column.name)) {
      case 'certain':
        return true;
      case 'likely':
        return mostlyHolds(column, sample, planOfCountry);
      case 'possible':
        return mostlyHolds(column, sample, (text) => text.includes('+') && planOfCountry(text));
      case undefined:
        return false;
    }
  };
  const rankOf = (column: Column): number =>
    (mostlyHolds(column, sample, callingCodeIn) ? 4 : 0) +
    (qualifierOf(column.name) === qualifierOf(phone.name) ? 2 : 0) +
    (qualifierOf(column.name) === 'shipping' ? 0 : 1);
  return columns
    .filter((column) => column.index !== phone.index && isCountry(column))
    .map((column) => ({ column, rank: rankOf(column) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ column }) => column);
}

function isPhone(text: string): boolean {
  return isUserId(text) || (NUMBER.test(text) && !DATE.test(text));
}

/** Of the cells that are not empty, and there must be some. */
function mostlyHolds(column: Column, sample: Row[], fits: (text: string) => unknown): boolean {
  const texts = sample.map((row) => textIn(row, column)).filter((text) => typeof text === 'string' && text !== '');
  return texts.length > 0 && (texts as string[]).filter((text) => fits(text)).length * 2 >= texts.length;
}
