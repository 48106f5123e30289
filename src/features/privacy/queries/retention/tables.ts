import { WINDOW_MS } from '../../../../core/classify.js';
import { RETIRED } from '../../../../core/settings.js';
import { DAY_MS } from '../../../../core/time.js';
import { join, raw, type Sql, sql } from '../../../../store/sql.js';
import type { Transaction } from '../../../../store/transaction.js';
import { type Conversation, FORGET_REPLIES, Windows } from '../../../conversations/queries/windows.js';
import { type Cursor, ROWS_DELETED, step } from './step.js';

/** The provider repeats a webhook for up to 7 days. */
const REDELIVERY_MS = 8 * DAY_MS;

/** `rows` follows `FROM`, and is one page of the table. `isInPage` is its condition alone. */
type Prune = (tx: Transaction, rows: Sql, cutoffMs: number, isInPage: Sql) => Promise<unknown>;

export const where =
  (condition: Sql): Prune =>
  (tx, rows) =>
    tx.db.run(sql`DELETE FROM ${rows} AND ${condition}`);

const older =
  (column: string, ageMs: number): Prune =>
  (tx, rows) =>
    tx.db.run(sql`DELETE FROM ${rows} AND ${raw(column)} < ${tx.nowMs - ageMs}`);

const pastRetention =
  (column: string): Prune =>
  (tx, rows, cutoffMs) =>
    tx.db.run(sql`DELETE FROM ${rows} AND ${raw(column)} < ${cutoffMs}`);

/** Until then, a withdrawn opt-out outranks the older "stop" that may still be redelivered. */
const withdrawnOptOuts: Prune = (tx, rows) =>
  tx.db.run(sql`DELETE FROM ${rows} AND active = 0 AND at < ${tx.nowMs - REDELIVERY_MS}`);

/** A count of replies goes with its window, which may be kept under another of the person's names. */
const repliesWithoutWindow: Prune = async (tx, rows) => {
  const found = await tx.db.all<Conversation>(sql`SELECT DISTINCT contact, number FROM ${rows}`);
  const windows = await Windows.load(tx, found);
  const closed = found.filter((conversation) => !windows.isOpen(conversation, tx.nowMs));
  await tx.db.write(
    FORGET_REPLIES,
    closed.map(({ contact, number }) => [contact, number]),
  );
};

/** One at a time, and by stream as commits do, so that the two cannot deadlock. */
const emptyCounts: Prune = async (tx, rows) => {
  const empty = sql`SELECT state, stream, reason FROM ${rows} AND n = 0 ORDER BY stream, state, reason`;
  for (const [state, stream, reason] of await tx.db.tuples<[string, number, string]>(empty)) {
    await tx.db.run(
      sql`DELETE FROM counts WHERE state = ${state} AND stream = ${stream} AND reason = ${reason} AND n = 0`,
    );
  }
};

const isAbandoned = sql`tenant LIKE ${`%${RETIRED}%`} AND campaign = 0 AND id NOT IN (SELECT stream FROM counts)`;

/** It is read in order of its key, given here with values below every row. Another index would tax each write. */
export type PrunedTable = [name: string, key: Record<string, string | number>, prune: Prune];

const TABLES: PrunedTable[] = [
  ['windows', { contact: '' }, older('inbound_at', WINDOW_MS)],
  ['replies', { contact: '' }, repliesWithoutWindow],
  ['takeovers', { contact: '' }, older('at', REDELIVERY_MS)],
  ['reinstatements', { number: '', template: '' }, older('at', REDELIVERY_MS)],
  ['inbound_seen', { hash: '' }, older('at', REDELIVERY_MS)],
  ['opt_outs', { number: '', hash: '' }, withdrawnOptOuts],
  ['daily_recipients', { contact: '' }, older('frees_at', 0)],
  ['daily_usage', { account: '', frees_at: 0 }, older('frees_at', 0)],
  ['tenant_usage', { tenant: '', frees_at: 0 }, older('frees_at', 0)],
  ['marketing_sent', { contact: '' }, older('frees_at', 0)],
  ['uploads', { media: '' }, older('until', 0)],
  ['inbound', { id: 0 }, pastRetention('received_at')],
  ['fallbacks', { contact: '' }, pastRetention('at')],
  ['rejected', { id: 0 }, pastRetention('at')],
  ['counts', { state: '', stream: 0 }, emptyCounts],
  ['streams', { id: 0 }, where(isAbandoned)],
];

const listOf = (values: Cursor): Sql =>
  join(
    values.map((value) => sql`${value}`),
    ', ',
  );

/** A place in a list of tables, and then a key in that table. */
export type TablePlace = [index: number, ...key: Cursor];

/** The tables whose rows go one by one. */
export const tables = step<TablePlace>([0], (tx, place, cutoffMs) => pruneSome(tx, TABLES, place, cutoffMs));

/** Returns where to go on, or null after the last table. */
export async function pruneSome(
  tx: Transaction,
  list: PrunedTable[],
  [index, ...at]: TablePlace,
  cutoffMs: number,
): Promise<TablePlace | null> {
  const entry = list[index];
  if (!entry) return null;
  const [table, key, prune] = entry;
  const columns = raw(Object.keys(key).join(', '));
  const isAfter = sql`(${columns}) > (${listOf(at.length > 0 ? at : Object.values(key))})`;
  const keys = await tx.db.tuples<Cursor>(
    sql`SELECT ${columns} FROM ${raw(table)} WHERE ${isAfter} ORDER BY ${columns} LIMIT ${ROWS_DELETED}`,
  );
  const last = keys.at(-1);
  if (!last) return [index + 1];
  const isInPage = sql`${isAfter} AND (${columns}) <= (${listOf(last)})`;
  await prune(tx, sql`${raw(table)} WHERE ${isInPage}`, cutoffMs, isInPage);
  return keys.length === ROWS_DELETED ? [index, ...last] : [index + 1];
}
