import type { LeftOutReason } from '../core/campaign.js';

export interface RecipientJob {
  path: string;
  /** The campaign's content, whose `{{column}}` names say which cells each row needs. */
  content: unknown;
  /** What stands in for an empty cell, by the content's name for its column. */
  defaults?: Record<string, string>;
  /** More columns to read. Their cells are taken as they are, and reject no row. */
  keep?: string[];
  phoneColumn?: string;
  countryColumn?: string;
  /** For numbers with no country code, where the row states no country. */
  country?: string;
  sheet?: string;
  timeZoneColumn?: string;
  /** Of a text file with no byte order mark. UTF-8 unless stated. */
  encoding?: string;
  scratchDir: string;
  /** The contacts that the campaign has already. */
  existing?: AsyncIterable<string[]>;
  /** Gives the main contact of each person whom we know under another name. */
  aliasesOf?: (contacts: string[]) => Promise<Record<string, string>>;
  /** Says what is wrong with the content as one row's values fill it, if anything is. */
  check?: (values: string[]) => string | undefined;
}

export interface Recipient {
  /** As the spreadsheet shows it. */
  row: number;
  /** `+` and an E.164 number, or a business-scoped user id. */
  to: string;
  /** The person's main contact: bare digits, or a business-scoped user id. */
  contact: string;
  /** In the order of `columnsOf(content)`, then of `keep`. */
  values: string[];
  timeZone: string | undefined;
}

export interface Problem {
  row: number;
  /** Empty when the fault is the whole row's. */
  column: string;
  message: string;
}

/** A row that adds nobody, as far as it could be read. */
export interface LeftOutRow extends Problem {
  reason: LeftOutReason;
  /** As typed, if it is no address. */
  to: string;
  contact: string | undefined;
  values: string[];
}

export interface ImportReport {
  added: number;
  duplicates: number;
  rejected: number;
  /** Of the added rows. */
  byCountry: Record<string, number>;
  /** One for each rejected row, up to a limit. */
  problems: Problem[];
  /** What was assumed or changed. */
  notes: string[];
  columns: string[];
}
