import { groupBy, sum } from '../../../core/collections.js';
import {
  EVENT_LANES,
  type FeedKey,
  parseDestination,
  positionAt,
  STATUS_LANES,
  targetOf,
  tenantDestination,
  tenantOf,
} from '../../../core/events.js';
import { GIVE_UP_MS } from '../../../core/retry.js';
import { HOUR_MS, isoTime } from '../../../core/time.js';
import { LISTING, procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, GREATEST, inInts, LEAST, NOTHING, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { DestinationStatus } from '../schemas.js';
import { raiseAlert } from './alerts.js';
import { inFeed } from './entries.js';
import { Subscribers } from './log.js';
import { stagedSinceMs } from './staged.js';

// What waits for each destination, and what is done about it.

const BEHIND_AFTER_MS = 60_000;
const DESTINATIONS_REVIEWED = 50;
const DESTINATIONS_SHOWN = 200;
const RETRIES_DROPPED = 2000;
const REREAD_EXPECTED_MS = 60_000;

interface FeedBacklog extends FeedKey {
  expected: number;
  node: string | null;
  /** Events that have not been tried, and the time of the first. */
  fresh: number;
  freshSinceMs: number | null;
  retries: number;
  retriesSinceMs: number | null;
  retryAtMs: number | null;
  dropped: number;
  alerted: number;
  error: string | null;
  errorAtMs: number | null;
}

const IS_POSTED = sql`lane <> ${EVENT_LANES.unposted}`;
const HAS_BACKLOG = sql`(head > settled OR retries > 0)`;
const SAME_FEED = sql`destination = feed.destination AND lane = feed.lane`;

const ofNextRow = (value: Sql): Sql =>
  sql`(SELECT ${value} FROM events WHERE ${SAME_FEED} AND position > feed.settled ORDER BY position LIMIT 1)`;

/** A few steps in an index for each feed, however long its backlog is. */
function selectFeeds({ db }: Transaction, condition: Sql): Promise<FeedBacklog[]> {
  return db.all<FeedBacklog>(sql`SELECT destination, lane, expected, node, retries, dropped, alerted, error,
      error_at AS "errorAtMs",
      COALESCE(${ofNextRow(sql`feed.total - total + ${LEAST}(size, position - feed.settled)`)}, 0) AS fresh,
      ${ofNextRow(sql`at`)} AS "freshSinceMs",
      (SELECT MIN(since) FROM event_retries WHERE ${SAME_FEED}) AS "retriesSinceMs",
      (SELECT MIN(due_at) FROM event_retries WHERE ${SAME_FEED}) AS "retryAtMs"
    FROM event_feeds AS feed WHERE ${IS_POSTED} AND ${condition} ORDER BY destination, lane`);
}

const byDestination = (feeds: FeedBacklog[]): Map<string, FeedBacklog[]> =>
  groupBy(feeds, ({ destination }) => destination);

const oldestOf = (feed: FeedBacklog): number =>
  Math.min(feed.freshSinceMs ?? Infinity, feed.retriesSinceMs ?? Infinity);

function statusOf(tx: Transaction, destination: string, feeds: FeedBacklog[]): DestinationStatus {
  const [kind, name, url = targetOf(tx.settings, destination)?.url] = parseDestination(destination);
  const [failed] = feeds.toSorted((a, b) => (b.errorAtMs ?? 0) - (a.errorAtMs ?? 0));
  return {
    kind: kind === 'tenant' ? 'events' : kind,
    name,
    host: url === undefined ? null : new URL(url).host,
    backlog: sum(feeds, ({ fresh, retries }) => fresh + retries),
    oldestMs: Math.max(0, tx.nowMs - Math.min(...feeds.map(oldestOf))),
    dropped: sum(feeds, ({ dropped }) => dropped),
    lastError: failed?.error ? { cause: failed.error, at: isoTime(failed.errorAtMs as number) } : null,
  };
}

/** For the status and the metrics. Of very many, those that are furthest behind. */
export const destinations = procedure(
  async (tx, { tenant }: { tenant?: string | undefined }): Promise<DestinationStatus[]> => {
    const own = tenant === undefined ? NOTHING : sql`AND destination = ${tenantDestination(tenant)}`;
    const shown = sql`SELECT destination FROM event_feeds WHERE (expected = 1 OR dropped > 0) ${own} GROUP BY destination
      ORDER BY MAX(retries) > 0 DESC, MAX(head - settled) DESC LIMIT ${DESTINATIONS_SHOWN}`;
    return [...byDestination(await selectFeeds(tx, sql`destination IN (${shown})`))]
      .map(([destination, feeds]) => ({ destination, ...statusOf(tx, destination, feeds) }))
      .filter(({ destination, backlog, dropped }) => backlog + dropped > 0 || targetOf(tx.settings, destination))
      .map(({ destination: _, ...status }) => status);
  },
  LISTING,
);

/**
 * Looks at a page of the destinations that have a backlog: gives up on what is too old, raises and ends alerts, and
 * returns the feeds with something to post. This is how the work of an earlier run, or of a dead node, is found.
 */
export const review = procedure(
  async (tx, after: string): Promise<{ due: FeedKey[]; next: string | undefined }> => {
    await rereadExpected(tx);
    const page = sql`SELECT DISTINCT destination FROM event_feeds
      WHERE destination > ${after} AND ${IS_POSTED} AND (${HAS_BACKLOG} OR alerted = 1)
      ORDER BY destination LIMIT ${DESTINATIONS_REVIEWED}`;
    const groups = byDestination(await selectFeeds(tx, sql`destination IN (${page})`));
    const due: FeedKey[] = [];
    for (const [destination, feeds] of groups) {
      const hasUrl = targetOf(tx.settings, destination) !== undefined;
      for (const feed of feeds) {
        await reviewFeed(tx, feed, hasUrl);
        const isDue = feed.fresh > 0 || (feed.retryAtMs ?? Infinity) <= tx.nowMs;
        if (hasUrl && isDue) due.push({ destination, lane: feed.lane });
      }
      if (feeds.some(({ expected }) => expected)) await reviewAlert(tx, destination, feeds);
    }
    return { due, next: groups.size < DESTINATIONS_REVIEWED ? undefined : [...groups.keys()].at(-1) };
  },
  { background: true },
);

async function rereadExpected({ db, session, nowMs }: Transaction): Promise<void> {
  const subscribers = session.memory(Subscribers);
  if (nowMs < subscribers.expectedAtMs + REREAD_EXPECTED_MS) return;
  const rows = await db.tuples<[string]>(sql`SELECT DISTINCT destination FROM event_feeds WHERE expected = 1`);
  const tenants = rows.flatMap(([destination]) => tenantOf(destination) ?? []);
  subscribers.takeStored(tenants, nowMs);
}

async function reviewFeed(tx: Transaction, feed: FeedBacklog, hasUrl: boolean): Promise<void> {
  const { db, session, nowMs } = tx;
  // By the hour, so that a dead destination raises an alert an hour, and not one for each event.
  const tooOldMs = Math.floor((nowMs - GIVE_UP_MS) / HOUR_MS) * HOUR_MS;
  if (hasUrl && !feed.expected) {
    await db.run(sql`UPDATE event_feeds SET expected = 1, settled = ${GREATEST}(settled, ${positionAt(tooOldMs)})
      WHERE ${inFeed(feed)}`);
  }
  // Another node's settings may still have the URL.
  if (!hasUrl && feed.node === session.node)
    await db.run(sql`UPDATE event_feeds SET node = NULL WHERE ${inFeed(feed)}`);
  if (feed.expected && oldestOf(feed) < tooOldMs) await giveUp(tx, feed, tooOldMs, hasUrl);
}

async function giveUp(tx: Transaction, feed: FeedKey, tooOldMs: number, hasUrl: boolean): Promise<void> {
  const { db } = tx;
  const countFresh = async (): Promise<number> => (await selectFeeds(tx, inFeed(feed)))[0]?.fresh ?? 0;
  await db.all(sql`SELECT 1 FROM event_feeds WHERE ${inFeed(feed)} ${FOR_UPDATE}`);
  const freshBefore = await countFresh();
  const old = sql`SELECT position FROM event_retries WHERE ${inFeed(feed)} AND since < ${tooOldMs} LIMIT ${RETRIES_DROPPED}`;
  const retries = await db.run(sql`DELETE FROM event_retries WHERE ${inFeed(feed)} AND position IN (${old})`);
  await db.run(sql`UPDATE event_feeds
    SET settled = ${GREATEST}(settled, ${positionAt(tooOldMs)}), retries = retries - ${retries} WHERE ${inFeed(feed)}`);
  const count = retries + freshBefore - (await countFresh());
  if (count === 0) return;
  await countDropped(tx, feed, count, hasUrl ? 'nothing took them for three days' : 'there was no URL for three days');
  if (hasUrl) return;
  // The URL was removed on purpose, it seems.
  await db.run(sql`UPDATE event_feeds SET expected = 0, alerted = 0 WHERE destination = ${feed.destination}`);
  tx.session.memory(Subscribers).expectedAtMs = 0;
}

export async function countDropped(tx: Transaction, feed: FeedKey, count: number, why: string): Promise<void> {
  await tx.db.run(sql`UPDATE event_feeds SET dropped = dropped + ${count} WHERE ${inFeed(feed)}`);
  alertOn(tx, feed.destination, 'events_dropped', `were dropped (${count}): ${why}.`, { count });
}

async function reviewAlert(tx: Transaction, destination: string, feeds: FeedBacklog[]): Promise<void> {
  const { backlog, oldestMs, lastError, host } = statusOf(tx, destination, feeds);
  const wasBehind = feeds.some(({ alerted }) => alerted);
  const isBehind = oldestMs > (wasBehind ? BEHIND_AFTER_MS / 2 : BEHIND_AFTER_MS);
  if (isBehind === wasBehind) return;
  // Of several nodes that see it, one changes the rows.
  const changed = await tx.db.run(sql`UPDATE event_feeds SET alerted = ${Number(isBehind)}
    WHERE destination = ${destination} AND expected = 1 AND alerted <> ${Number(isBehind)}`);
  if (changed === 0) return;
  if (!isBehind) return alertOn(tx, destination, 'events_behind_ended', 'have caught up.', {}, 'info');
  const isFailing = lastError && Date.parse(lastError.at) >= tx.nowMs - oldestMs;
  const cause = host === null ? 'there is no URL' : isFailing ? lastError.cause : 'the server is slow';
  const text = `are behind: ${backlog} wait, the oldest for ${Math.round(oldestMs / 1000)} s (${cause}).`;
  alertOn(tx, destination, 'events_behind', text, { backlog, oldestMs, cause });
}

function alertOn(
  tx: Transaction,
  destination: string,
  kind: string,
  text: string,
  details: Record<string, string | number>,
  level?: 'info',
): void {
  const [type, name, url] = parseDestination(destination);
  if (type === 'tenant')
    raiseAlert(tx, [name], { kind, message: `Events of tenant ${name} ${text}`, tenant: name, ...details }, level);
  else {
    const { host } = new URL(url);
    raiseAlert(tx, [], { kind, message: `Forwards to ${host} ${text}`, app: name, host, ...details }, level);
  }
}

/** When each tenant's oldest undelivered event happened. Its messages that changed since then are still needed. */
export async function undeliveredSince(tx: Transaction): Promise<(tenant: string) => number> {
  // With a longer retention, every event is given up before its message goes.
  if (tx.settings.retentionMs > GIVE_UP_MS + 2 * HOUR_MS) return () => Infinity;
  // First, since another node may be moving them to the log.
  const stagedMs = await stagedSinceMs(tx);
  const feeds = byDestination(
    await selectFeeds(tx, sql`lane ${inInts(STATUS_LANES)} AND expected = 1 AND ${HAS_BACKLOG}`),
  );
  return (tenant) => Math.min(stagedMs, ...(feeds.get(tenantDestination(tenant)) ?? []).map(oldestOf));
}
