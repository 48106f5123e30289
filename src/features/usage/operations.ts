import { Readable } from 'node:stream';
import { Type } from '@sinclair/typebox';
import { invalid } from '../../core/refusal.js';
import { liveName } from '../../core/settings.js';
import { DAY_MS, isoTime } from '../../core/time.js';
import type { Context } from '../../runtime/context.js';
import { checker } from '../../schema/checker.js';
import { csvOf } from '../../schema/csv.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { operation } from '../../service/operation.js';
import { type Caller, scopeOf } from '../tenants/caller.js';
import type { StoredUsage, UsageKey } from './queries/read.js';
import { UsageQuery, UsageRow } from './schemas.js';

/** As JSON they are written in one step. */
const MAX_JSON_ROWS = 20_000;
/** Each page waits for a turn at the store, so JSON takes few. A row of CSV costs more to write. */
const PAGE_ROWS = { json: 5000, csv: 500 };
const COLUMNS = Object.keys(UsageRow.properties) as (keyof UsageRow)[];
const CSV_HEADERS = {
  'content-type': 'text/csv; charset=utf-8',
  'content-disposition': 'attachment; filename="usage.csv"',
};

const checkQuery = checker(UsageQuery);

export const usageOperations = {
  usage: operation({
    method: 'GET',
    url: '/v1/usage',
    summary: 'Priced messages by day, tenant, number, category and country',
    access: 'tenant',
    query: UsageQuery,
    response: Type.Object({ data: Type.Array(UsageRow) }),
    toHttp: (body: { data: UsageRow[] }, { header }) =>
      header('accept')?.startsWith('text/csv')
        ? { body: Readable.from(csvFrom([body.data])), headers: CSV_HEADERS }
        : { body },
    async run(service, caller, query: UsageQuery = {}): Promise<{ data: UsageRow[] }> {
      const data: UsageRow[] = [];
      for await (const rows of readUsage(service, caller, query, PAGE_ROWS.json)) {
        if (data.push(...rows) <= MAX_JSON_ROWS) continue;
        const fix = 'Ask for fewer days or one tenant, or for /v1/usage.csv, which has no limit.';
        throw invalid([{ path: 'since', message: `takes in over ${MAX_JSON_ROWS} rows. ${fix}` }], 'too_large');
      }
      return { data };
    },
  }),

  /** The bytes of usage.csv. */
  usageCsv: operation({
    method: 'GET',
    url: '/v1/usage.csv',
    summary: 'The same, as CSV',
    access: 'tenant',
    query: UsageQuery,
    response: 'text/csv',
    toHttp: (body: Readable) => ({ body, headers: CSV_HEADERS }),
    run: async (service, caller, query: UsageQuery = {}): Promise<Readable> =>
      Readable.from(csvFrom(readUsage(service, caller, query, PAGE_ROWS.csv)), { objectMode: false }),
  }),
};

/** Refuses a bad query at once, and not at the first page. */
function readUsage(
  { store, settings }: Context,
  caller: Caller,
  query: UsageQuery,
  limit: number,
): AsyncIterable<UsageRow[]> {
  const { since, until, tenant, number } = checkQuery(query);
  const named = scopeOf(caller, tenant);
  // The rows of a deleted tenant are under another name, and are found by reading all.
  const whose = caller.tenant ?? (settings.tenants.has(named ?? '') ? named : undefined);
  const isWanted = (row: UsageRow): boolean =>
    row.tenant === (named ?? row.tenant) && row.number === (number ?? row.number);
  const firstDay = since === undefined ? 0 : dayOf(since, 'since', 0);
  const lastDay = until === undefined ? Number.MAX_SAFE_INTEGER : dayOf(until, 'until', 1);
  if (lastDay < firstDay) throw invalid([{ path: 'until', message: 'is before since. Write a later day.' }]);

  return (async function* () {
    for (let after: UsageKey | undefined = [firstDay, '', '', '', '']; after; ) {
      const rows: StoredUsage[] = JSON.parse(await store.usage.page({ whose, after, lastDay, limit }));
      yield rows.map(rowOf).filter(isWanted);
      after = rows[limit - 1]?.slice(0, 5) as UsageKey | undefined;
    }
  })();
}

/** A time counts from `earlierMs` before it, so that a range which ends at midnight leaves the new day out. */
function dayOf(text: string, path: string, earlierMs: number): number {
  const isDay = /^\d{4}-\d\d-\d\d$/.test(text);
  if (!isDay && !/^\d{4}-\d\d-\d\dT/i.test(text))
    throw invalid([{ path, message: 'is not valid. Write a day in UTC, such as 2030-01-31.' }]);
  return Math.floor((isDay ? parseTimestamp(`${text}T00:00Z`, path) : parseTimestamp(text, path) - earlierMs) / DAY_MS);
}

function rowOf([day, tenant, number, category, country, messages, billable]: StoredUsage): UsageRow {
  const date = isoTime(day * DAY_MS).slice(0, 10);
  return { day: date, tenant: liveName(tenant), number, category, country: country || null, messages, billable };
}

async function* csvFrom(pages: AsyncIterable<UsageRow[]> | UsageRow[][]): AsyncIterable<string> {
  yield csvOf([COLUMNS]);
  for await (const rows of pages) if (rows.length > 0) yield csvOf(rows.map((row) => COLUMNS.map((name) => row[name])));
}
