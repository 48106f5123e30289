import { pipeline } from 'node:stream/promises';
import { sum } from '../../../core/collections.js';
import { FairlaneError } from '../../../core/refusal.js';
import type { UsageQuery, UsageRow } from '../../../features/usage/schemas.js';
import { Client } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { count } from '../output/figures.js';
import { show } from '../output/print.js';
import { pageLines } from '../output/table.js';

const HEADINGS = ['day', 'tenant', 'number', 'category', 'country', 'messages', 'billable'];

export async function usage(options: DaemonOptions & UsageQuery & { csv?: boolean }): Promise<void> {
  const { since, until, tenant, number } = options;
  const [client, query] = [new Client(options), { since, until, tenant, number }];
  if (options.csv) return pipeline(await client.download('/v1/usage.csv', query), process.stdout).catch(brokenOff);
  show(options, await client.get<{ data: UsageRow[] }>('/v1/usage', query), ({ data }) =>
    pageLines({ data: data.length > 1 ? [...data, totalOf(data)] : data }, 'priced messages', HEADINGS, (row) => [
      ...[row.day, row.tenant, row.number, row.category, row.country ?? ''],
      ...[row.messages, row.billable].map(count),
    ]),
  );
}

function totalOf(rows: UsageRow[]): UsageRow {
  const blank = { tenant: '', number: '', category: '', country: null };
  return {
    day: 'total',
    ...blank,
    messages: sum(rows, (row) => row.messages),
    billable: sum(rows, (row) => row.billable),
  };
}

function brokenOff({ code }: NodeJS.ErrnoException): void {
  if (code !== 'EPIPE') throw new FairlaneError('unavailable', 'The CSV broke off, and is not whole. Run this again.');
}
