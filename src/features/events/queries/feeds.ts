import { EVENT_LANES, type FeedKey, feedName, parseDestination, tenantOf } from '../../../core/events.js';
import { backoffMs } from '../../../core/retry.js';
import { HOUR_MS } from '../../../core/time.js';
import { nodesAlive } from '../../../dispatch/queries/nodes.js';
import type { RowWrite } from '../../../store/database.js';
import { merged, procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, GREATEST, inInts, listOfInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { countDropped } from './backlog.js';
import { entriesAfter, entriesAt, inFeed, ofListedRow, render } from './entries.js';
import { type Rendered, type RenderedColumns, toColumns } from './rendered.js';

// What the delivery thread asks of the store. Up to a feed's `settled`, each event was taken or is among its retries.

const RETRY = { firstMs: 1000, maxMs: HOUR_MS };

const POSTPONE: RowWrite = {
  kind: 'update',
  table: 'event_retries',
  columns: { tries: 'int', due_at: 'int', destination: 'text', lane: 'int', position: 'int' },
  keyLength: 3,
};

export interface FeedRead extends FeedKey {
  /** The position that was read up to. */
  after: number;
  limit: number;
  retryLimit: number;
  /** Retries that the caller has already. */
  held: number[];
}

export interface FeedPage {
  fresh: RenderedColumns;
  readTo: number;
  hasMore: boolean;
  /** How many events the feed had. Unless it has more, they have all been read. */
  total: number;
  /** How many of them come after this page. */
  beyond: number;
  retries: Rendered[];
  /** Due retries that have no body any more. */
  erased: number[];
  lost: number;
  nextRetryInMs: number | undefined;
}

/** Writes nothing, so it waits for no disk. Undefined if the feed is not this node's. */
export const read = procedure(
  async (tx, request: FeedRead): Promise<FeedPage | undefined> => {
    const [feed] = await tx.db.all<{ settled: number; total: number; retries: number; node: string | null }>(
      sql`SELECT settled, total, retries, node FROM event_feeds WHERE ${inFeed(request)}`,
    );
    if (!feed || (tx.db.shared && feed.node !== tx.session.node)) return undefined;
    const after = Math.max(request.after, feed.settled);
    const entries = await entriesAfter(tx, request, after, request.limit);
    const fresh = await render(tx, entries);
    const { due, nextRetryInMs } = feed.retries > 0 ? await dueRetries(tx, request) : NO_RETRIES;
    const retries = await render(tx, await entriesAt(tx, request, due));
    const found = new Set(retries.events.map(({ position }) => position));
    return {
      fresh: toColumns(fresh.events),
      readTo: entries.at(-1)?.position ?? after,
      hasMore: entries.length === request.limit,
      total: feed.total,
      beyond: Math.max(0, feed.total - (entries.at(-1)?.total ?? feed.total)),
      retries: retries.events,
      erased: due.filter((position) => !found.has(position)),
      lost: fresh.lost + retries.lost,
      nextRetryInMs,
    };
  },
  {
    background: ({ lane }) => lane !== EVENT_LANES.first,
    connection: ({ lane }) => (lane === EVENT_LANES.first ? 'urgent' : undefined),
    owner: ({ destination }) => tenantOf(destination),
  },
);

const NO_RETRIES = { due: [] as number[], nextRetryInMs: undefined };

async function dueRetries({ db, nowMs }: Transaction, { held, retryLimit, ...feed }: FeedRead) {
  const next = await db.tuples<[position: number, dueAtMs: number]>(sql`SELECT position, due_at FROM event_retries
    WHERE ${inFeed(feed)} AND NOT position ${inInts(held)} ORDER BY due_at LIMIT ${retryLimit + 1}`);
  const due = next.slice(0, retryLimit).flatMap(([position, dueAtMs]) => (dueAtMs <= nowMs ? [position] : []));
  const nextMs = next[due.length]?.[1];
  return { due, nextRetryInMs: nextMs === undefined ? undefined : nextMs - nowMs };
}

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
    const owned = new Set<FeedProgress>();
    // In the order in which new events lock their feeds.
    for (const report of reports.toSorted((a, b) => (feedName(a) < feedName(b) ? -1 : 1)))
      if (await settleOne(tx, report)) owned.add(report);
    return reports.map((report) => owned.has(report));
  },
  { background: true, size: ({ taken, failed }) => 4 + taken.length + failed.length },
);

async function settleOne(tx: Transaction, report: FeedProgress): Promise<boolean> {
  const { db, session } = tx;
  const { settled, taken, failed, lost, error } = report;
  const [feed] = await db.all<{ settled: number; node: string | null }>(
    sql`SELECT settled, node FROM event_feeds WHERE ${inFeed(report)} ${FOR_UPDATE}`,
  );
  if (!feed) return false;
  if (db.shared && feed.node && feed.node !== session.node && (await nodesAlive(tx)).has(feed.node)) return false;

  const retries = (await addRetries(tx, report, failed)) - (await removeRetries(tx, report, taken));
  await postpone(tx, report);
  await db.run(sql`UPDATE event_feeds
    SET node = ${session.node}, settled = ${GREATEST}(settled, ${settled}), retries = retries + ${retries}
    WHERE ${inFeed(report)}`);
  if (error) await noteError(tx, report, error);
  if (lost > 0) await countDropped(tx, report, lost, 'their messages are no longer stored');
  if (tenantOf(report.destination) === undefined) await removeForwarded(tx, report, feed.settled);
  return true;
}

/** Returns how many are new. They are due at once, and are tried for three days from `sinceMs`, or from their event. */
export async function addRetries(tx: Transaction, feed: FeedKey, positions: number[], sinceMs = 0): Promise<number> {
  if (positions.length === 0) return 0;
  return tx.db.run(sql`INSERT INTO event_retries
    SELECT ${feed.destination}, ${feed.lane}, list.value, 0, ${tx.nowMs},
      ${GREATEST}(COALESCE((${ofListedRow(feed, sql`at`)}), 0), ${sinceMs})
    FROM ${listOfInts(positions)} WHERE true ON CONFLICT DO NOTHING`);
}

async function removeRetries({ db }: Transaction, feed: FeedKey, positions: number[]): Promise<number> {
  if (positions.length === 0) return 0;
  return db.run(sql`DELETE FROM event_retries WHERE ${inFeed(feed)} AND position ${inInts(positions)}`);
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
