import { tenantDestination, tenantOf } from '../../../core/events.js';
import { inInts, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { Subscribers } from './log.js';
import { logStagedOf } from './staged.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** What was read ahead for delivery may hold an erased person's data. */
    eventsErased: { audience: 'everyone' };
  }
}

// Each a few milliseconds of work.
const ROWS_SEARCHED = 2000;
const ROWS_DELETED = 200;

export interface Erasure {
  aliases: string[];
  /** If set, only this tenant's events go, and the forwards of these numbers. */
  only: { tenant: string; phoneNumberIds: string[] } | undefined;
  afterId: number;
}

/**
 * One slice of an erasure. Returns the id to go on from, if there may be more. A row stays, empty, so that the feed's
 * counts hold. Changes to messages need nothing: an erased message gives no event.
 */
export async function eraseEvents(tx: Transaction, { aliases, only, afterId }: Erasure): Promise<number | undefined> {
  const [[lastId]] = (await tx.db.tuples(sql`SELECT MAX(id) FROM (
    SELECT id FROM events WHERE contact IS NOT NULL AND id > ${afterId} ORDER BY id LIMIT ${ROWS_SEARCHED}) AS page`)) as [
    [number | null],
  ];
  if (lastId === null) {
    tx.announce({ kind: 'eventsErased', audience: 'everyone' });
    return undefined;
  }
  const found = await tx.db.tuples<[number, string, string]>(sql`SELECT id, destination, body FROM events
    WHERE contact IS NOT NULL AND id > ${afterId} AND id <= ${lastId} AND contact ${inTexts(aliases)}`);
  const own = found.filter(([, destination, body]) => {
    if (!only) return true;
    const tenant = tenantOf(destination);
    return tenant ? tenant === only.tenant : only.phoneNumberIds.some((id) => body.includes(`"${id}"`));
  });
  await tx.db.run(sql`UPDATE events SET contact = NULL, body = '' WHERE id ${inInts(own.map(([id]) => id))}`);
  return lastId;
}

export type PruneCursor = [afterId: number];
export const PRUNE_START: PruneCursor = [0];

const IS_UNDELIVERED = sql`EXISTS (SELECT 1 FROM event_feeds AS feed WHERE feed.destination = events.destination
    AND feed.lane = events.lane AND feed.expected = 1 AND feed.settled < events.position)
  OR EXISTS (SELECT 1 FROM event_retries AS retry WHERE retry.destination = events.destination
    AND retry.lane = events.lane AND retry.position > events.position - events.size AND retry.position <= events.position)`;

/** One slice of retention. Returns where to go on, or null when the pass is over. */
export async function pruneEvents(tx: Transaction, [afterId]: PruneCursor, cutoffMs: number) {
  const page = await tx.db.tuples<[id: number, atMs: number]>(
    sql`SELECT id, at FROM events WHERE id > ${afterId} ORDER BY id LIMIT ${ROWS_DELETED}`,
  );
  const old = page.filter(([, atMs]) => atMs < cutoffMs).map(([id]) => id);
  if (old.length === 0) return null;
  await tx.db.run(sql`DELETE FROM events WHERE id ${inInts(old)} AND NOT (${IS_UNDELIVERED})`);
  return [page.at(-1)?.[0]] as PruneCursor;
}

/** One slice of a tenant's deletion. Returns whether nothing is left. */
export async function removeTenantEvents(tx: Transaction, tenant: string): Promise<boolean> {
  if (await logStagedOf(tx, tenant)) return false;
  const own = sql`destination = ${tenantDestination(tenant)}`;
  const events = sql`SELECT id FROM events WHERE ${own} LIMIT ${ROWS_DELETED}`;
  if ((await tx.db.run(sql`DELETE FROM events WHERE id IN (${events})`)) === ROWS_DELETED) return false;
  const retries = sql`SELECT lane, position FROM event_retries WHERE ${own} LIMIT ${ROWS_DELETED}`;
  const removed = await tx.db.run(sql`DELETE FROM event_retries WHERE ${own} AND (lane, position) IN (${retries})`);
  if (removed === ROWS_DELETED) return false;
  await tx.db.run(sql`DELETE FROM event_feeds WHERE ${own}`);
  tx.afterCommit.push(() => tx.session.memory(Subscribers).forget(tenant));
  return true;
}
