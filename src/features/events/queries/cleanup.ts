import { GIVE_UP_MS } from '../../../core/retry.js';
import { inInts, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { Destination } from './log.js';

const ROWS_AT_ONCE = 500;

export interface Erasure {
  aliases: string[];
  /** If set, only this tenant's events go, and the forwards of these numbers. */
  only: { tenant: string; phoneNumberIds: string[] } | undefined;
  afterId: number;
}

/** One slice of an erasure. Returns the id to go on from, if there may be more. */
export async function eraseEvents(tx: Transaction, { aliases, only, afterId }: Erasure): Promise<number | undefined> {
  const found = await tx.db.tuples<[number, string, string]>(sql`SELECT id, destination, body FROM outbox
    WHERE id > ${afterId} AND contact ${inTexts(aliases)} ORDER BY id LIMIT ${ROWS_AT_ONCE}`);
  const own = found.filter(([, to, body]) => {
    const [kind, name]: Destination = JSON.parse(to);
    if (!only) return true;
    return kind === 'tenant' ? name === only.tenant : only.phoneNumberIds.some((id) => body.includes(`"${id}"`));
  });
  await tx.db.run(sql`DELETE FROM outbox WHERE id ${inInts(own.map(([id]) => id))}`);
  return found[ROWS_AT_ONCE - 1]?.[0];
}

export type PruneCursor = [destination: string, lane: number, position: number];
export const PRUNE_START: PruneCursor = ['', 0, 0];

/** One slice of retention. Returns where to go on, or null when the pass is over. */
export async function pruneEvents(tx: Transaction, at: PruneCursor, _cutoffMs: number): Promise<PruneCursor | null> {
  const old = sql`SELECT id FROM outbox WHERE created_at < ${tx.nowMs - GIVE_UP_MS} LIMIT ${ROWS_AT_ONCE}`;
  return (await tx.db.run(sql`DELETE FROM outbox WHERE id IN (${old})`)) < ROWS_AT_ONCE ? null : at;
}

/** One slice of a tenant's deletion. Returns whether nothing is left. */
export async function removeTenantEvents(tx: Transaction, tenant: string): Promise<boolean> {
  const own = sql`SELECT id FROM outbox WHERE destination = ${JSON.stringify(['tenant', tenant])} LIMIT ${ROWS_AT_ONCE}`;
  return (await tx.db.run(sql`DELETE FROM outbox WHERE id IN (${own})`)) < ROWS_AT_ONCE;
}
