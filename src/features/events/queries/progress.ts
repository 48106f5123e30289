import { type FeedKey, feedName, parseDestination, tenantOf } from '../../../core/events.js';
import { backoffMs } from '../../../core/retry.js';
import { HOUR_MS } from '../../../core/time.js';
import { nodesAlive } from '../../../dispatch/queries/nodes.js';
import type { RowWrite } from '../../../store/database.js';
import { merged } from '../../../store/procedure.js';
import { FOR_UPDATE, GREATEST, inInts, listOfInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { countDropped } from './backlog.js';
import { inFeed, ofListedRow } from './entries.js';
import { type FeedState, selectStates } from './feeds.js';

// How far each feed has been delivered. Up to its `settled`, each event was taken or is among its retries.

const RETRY = { firstMs: 1000, maxMs: HOUR_MS };
/** When an event is taken after this many failures, its server has most likely been mended. */
const TRIES_OF_OUTAGE = 3;
const HASTENED_AT_ONCE = 1000;

const POSTPONE: RowWrite = {
  kind: 'update',
  table: 'event_retries',
  columns: { tries: 'int', due_at: 'int', destination: 'text', lane: 'int', position: 'int' },
  keyLength: 3,
};

const SAVE: RowWrite = {
  kind: 'update',
  table: 'event_feeds',
  columns: { node: 'text', settled: 'int', retries: 'int', destination: 'text', lane: 'int' },
  keyLength: 2,
};

export interface FeedProgress extends FeedKey {
  settled: number;
  /** Retries that were taken. */
  taken: number[];
  failed: number[];
  lost: number;
  /** Why the last of them failed. */
  error: string | undefined;
}

/** Records a feed's progress, and claims the feed if no living node has it. Returns whether it is this node's. */
export const settle = merged(
  async (tx, reports: FeedProgress[]): Promise<boolean[]> => {
    const { node } = tx.session;
    const feeds = await selectStates(tx, reports, FOR_UPDATE);
    const isOthers = (feed: FeedState): boolean => tx.db.shared && feed.node !== null && feed.node !== node;
    const alive = [...feeds.values()].some(isOthers) ? await nodesAlive(tx) : undefined;
    for (const [name, feed] of feeds) if (isOthers(feed) && alive?.has(feed.node as string)) feeds.delete(name);

    for (const report of reports) {
      const feed = feeds.get(feedName(report));
      if (feed) await advance(tx, feed, report);
    }
    await tx.db.write(
      SAVE,
      [...feeds.values()].map(({ settled, retries, destination, lane }) => [node, settled, retries, destination, lane]),
    );
    return reports.map((report) => feeds.has(feedName(report)));
  },
  {
    background: true,
    connection: () => 'events',
    size: ({ taken, failed }) => (failed.length > 0 ? 4 : 1) + taken.length + failed.length,
  },
);

async function advance(tx: Transaction, feed: FeedState, report: FeedProgress): Promise<void> {
  const { settled, taken, failed, lost, error } = report;
  feed.retries += (await addRetries(tx, feed, failed)) - (await removeRetries(tx, feed, taken));
  await postpone(tx, report);
  if (error) await noteError(tx, feed, error);
  if (lost > 0) await countDropped(tx, feed, lost, 'their messages are no longer stored');
  if (tenantOf(feed.destination) === undefined) await removeForwarded(tx, report, feed.settled);
  feed.settled = Math.max(feed.settled, settled);
}

/** Returns how many are new. They are due at once, and are tried for three days from `sinceMs`, or from their event. */
export async function addRetries(tx: Transaction, feed: FeedKey, positions: number[], sinceMs = 0): Promise<number> {
  if (positions.length === 0) return 0;
  return tx.db.run(sql`INSERT INTO event_retries
    SELECT ${feed.destination}, ${feed.lane}, list.value, 0, ${tx.nowMs},
      ${GREATEST}(COALESCE((${ofListedRow(feed, sql`at`)}), 0), ${sinceMs})
    FROM ${listOfInts(positions)} WHERE true ON CONFLICT DO NOTHING`);
}

async function removeRetries(tx: Transaction, feed: FeedKey, positions: number[]): Promise<number> {
  if (positions.length === 0) return 0;
  const taken = await tx.db.tuples<[tries: number]>(
    sql`DELETE FROM event_retries WHERE ${inFeed(feed)} AND position ${inInts(positions)} RETURNING tries`,
  );
  if (taken.some(([tries]) => tries >= TRIES_OF_OUTAGE)) await hasten(tx, feed);
  return taken.length;
}

/** Those that the outage has put off for longest would otherwise come up to an hour after its end. */
async function hasten({ db, nowMs }: Transaction, feed: FeedKey): Promise<void> {
  await db.run(sql`UPDATE event_retries SET due_at = ${nowMs} WHERE ${inFeed(feed)} AND position IN (
    SELECT position FROM event_retries WHERE ${inFeed(feed)} AND due_at > ${nowMs}
    ORDER BY due_at DESC LIMIT ${HASTENED_AT_ONCE})`);
}

async function postpone({ db, nowMs }: Transaction, report: FeedProgress): Promise<void> {
  if (report.failed.length === 0) return;
  const rows = await db.tuples<[position: number, tries: number]>(sql`SELECT position, tries + 1 FROM event_retries
    WHERE ${inFeed(report)} AND position ${inInts(report.failed)}`);
  const { destination, lane } = report;
  await db.write(
    POSTPONE,
    rows.map(([position, tries]) => [
      tries,
      nowMs + backoffMs(RETRY, tries, Math.random()),
      destination,
      lane,
      position,
    ]),
  );
}

async function noteError(tx: Transaction, feed: FeedKey, cause: string): Promise<void> {
  await tx.db.run(sql`UPDATE event_feeds SET error = ${cause}, error_at = ${tx.nowMs} WHERE ${inFeed(feed)}`);
  // Not the URL, which may hold a secret.
  const [kind, name] = parseDestination(feed.destination);
  const message = 'a post was not taken, and will be repeated';
  tx.announce({ kind: 'log', level: 'warn', message, fields: { [kind]: name, cause } });
}

/** Nobody reads a forward again, and it holds what a customer wrote. */
async function removeForwarded({ db }: Transaction, report: FeedProgress, settledBefore: number): Promise<void> {
  await db.run(sql`DELETE FROM events
    WHERE ${inFeed(report)} AND position > ${settledBefore} AND position <= ${report.settled}
    AND NOT EXISTS (SELECT 1 FROM event_retries AS retry WHERE ${inFeed(report)} AND retry.position = events.position)`);
  if (report.taken.length > 0)
    await db.run(sql`DELETE FROM events WHERE ${inFeed(report)} AND position ${inInts(report.taken)}`);
}
