import { closest, distance } from 'fastest-levenshtein';
import { columnsOf } from '../core/fill.js';
import type { Header } from './header.js';
import type { RecipientJob } from './job.js';
import { badFile, listed, quoted } from './limits.js';
import { keyOf } from './names.js';
import type { Row } from './table.js';
import { usualCountryColumns, usualPhoneColumns } from './usual-columns.js';

export interface Column {
  index: number;
  /** As the file spells it. */
  name: string;
}

/** Where in a row each thing that the job needs is found. */
export interface Layout {
  header: Header;
  phone: Column;
  /** A row's country or dialling code is in the first of these that it fills. */
  countries: Column[];
  timeZone: Column | undefined;
  /** In the order of `columnsOf(content)`. */
  values: Column[];
}

/** `sample` is the first rows below the header. */
export function layoutOf(header: Header, sample: Row[], job: RecipientJob): Layout {
  const chosen = (option: 'phoneColumn' | 'countryColumn' | 'timeZoneColumn'): Column | undefined => {
    const name = job[option];
    return name === undefined ? undefined : columnNamed(name, header, `${option} is ${quoted(name)}`);
  };
  const phone = chosen('phoneColumn') ?? usualPhoneColumn(header, sample, job);
  const country = chosen('countryColumn');
  return {
    header,
    phone,
    countries: country ? [country] : usualCountryColumns(columnsIn(header), phone, sample),
    timeZone: chosen('timeZoneColumn'),
    values: columnsOf(job.content).map((name) => columnNamed(name, header, `The content uses {{${name}}}`)),
  };
}

export function noPhoneColumn(header: Header, { phoneColumn }: RecipientJob): Error {
  if (header.looksLikeData) {
    return badFile('The file has no header row. Add a first row that names the columns, such as "phone" and "name".');
  }
  if (phoneColumn !== undefined) return noSuchColumn(phoneColumn, header, `phoneColumn is ${quoted(phoneColumn)}`);
  const names = listed(header.names.filter(Boolean));
  return badFile(`No column has a usual name for phone numbers. The columns are ${names}. Name one in phoneColumn.`);
}

export function columnNamed(name: string, header: Header, need: string): Column {
  const exact = columnsIn(header).filter((each) => each.name === name);
  const found = exact.length > 0 ? exact : columnsIn(header).filter((each) => keyOf(each.name) === keyOf(name));
  if (found.length > 1) throw badFile(`${need}, and ${found.length} columns have that name. Rename all but one.`);
  if (!found[0]) throw noSuchColumn(name, header, need);
  return found[0];
}

function usualPhoneColumn(header: Header, sample: Row[], job: RecipientJob): Column {
  const found = usualPhoneColumns(columnsIn(header), sample);
  if (found.length > 1) {
    const names = listed(found.map(({ name }) => name));
    throw badFile(`Several columns may hold the phone numbers: ${names}. Name one in phoneColumn.`);
  }
  if (!found[0]) throw noPhoneColumn(header, job);
  return found[0];
}

export function columnsIn(header: Header): Column[] {
  return header.names.map((name, index) => ({ name, index })).filter(({ name }) => name !== '');
}

function noSuchColumn(name: string, header: Header, need: string): Error {
  const names = header.names.filter(Boolean);
  const nearest = closest(name, names) ?? '';
  const isNear = distance(keyOf(name), keyOf(nearest)) <= name.length / 2;
  const hint = isNear ? ` Did you mean ${quoted(nearest)}?` : '';
  return badFile(`${need}, but the file has no such column.${hint} The columns are ${listed(names)}.`);
}
