import { columnsOf } from '../core/fill.js';
import type { RecipientJob } from './job.js';
import { LIMITS } from './limits.js';
import { keyOf, phoneRankOf } from './names.js';
import { isFilled, type Row, readCell } from './table.js';

export interface Header {
  row: number;
  names: string[];
  namesPhone: boolean;
  /** Whether it holds a phone number, as a row of data would. */
  looksLikeData: boolean;
  /** How many of the columns that the job needs it names. */
  matches: number;
}

const PHONE_LIKE = /^'?\+?(?:[ ().-]{0,2}\d){9,15}$|^\+\d/;

/** Picks the header from a table's first rows, where titles and remarks may stand above it. */
export function findHeader(rows: Row[], job: RecipientJob): Header | undefined {
  const needed = [...columnsOf(job.content), job.countryColumn, job.timeZoneColumn]
    .filter((name) => name !== undefined)
    .map(keyOf);
  const candidates = rows.filter((row) => row.fault === undefined && isFilled(row)).slice(0, LIMITS.headerSearchRows);
  const headers = candidates.map(({ number, cells }): Header => {
    const names = Array.from(cells.slice(0, LIMITS.columns), readCell).map((name) =>
      typeof name === 'string' ? name : '',
    );
    const keys = new Set(names.map(keyOf));
    const namesPhone =
      job.phoneColumn === undefined ? names.some((name) => phoneRankOf(name) > 0) : keys.has(keyOf(job.phoneColumn));
    const matches = needed.filter((key) => keys.has(key)).length + Number(namesPhone);
    return { row: number, names, namesPhone, looksLikeData: names.some((name) => PHONE_LIKE.test(name)), matches };
  });
  return headers.sort(likeliestFirst)[0];
}

export function likeliestFirst(a: Header, b: Header): number {
  return b.matches - a.matches || Number(a.looksLikeData) - Number(b.looksLikeData) || widthOf(b) - widthOf(a);
}

function widthOf(header: Header): number {
  return header.names.filter(Boolean).length;
}
