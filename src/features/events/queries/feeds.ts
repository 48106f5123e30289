import { flatMap } from '../../../core/collections.js';
import { EVENT_LANES, type FeedKey, feedName, tenantOf } from '../../../core/events.js';
import type { Message } from '../../../core/message.js';
import { merged } from '../../../store/procedure.js';
import { inInts, inTexts, NOTHING, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { type Entry, entriesAt, entriesIn, inFeed, messagesOf, render, type Span } from './entries.js';
import { type Rendered, type RenderedColumns, toColumns } from './rendered.js';

// What the delivery thread reads. With many tenants each feed has only a few events at a time, so feeds are read together.

export interface FeedState extends FeedKey {
  settled: number;
  total: number;
  retries: number;
  node: string | null;
}

/** By `feedName`, which is the destination and then the lane. They are locked in its order, as new events lock them. */
export async function selectStates(
  { db }: Transaction,
  keys: FeedKey[],
  lock = NOTHING,
): Promise<Map<string, FeedState>> {
  const feeds = await db.all<FeedState>(sql`SELECT destination, lane, settled, total, retries, node FROM event_feeds
    WHERE destination ${inTexts(keys.map(({ destination }) => destination))} AND destination || lane ${inTexts(keys.map(feedName))}
    ORDER BY destination, lane ${lock}`);
  return new Map(feeds.map((feed) => [feedName(feed), feed]));
}

export interface FeedRead extends Span {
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
export const read = merged(
  async (tx, requests: FeedRead[]): Promise<(FeedPage | undefined)[]> => {
    const feeds = await selectStates(tx, requests);
    const own = requests.filter((request) => {
      const feed = feeds.get(feedName(request));
      return feed && (!tx.db.shared || feed.node === tx.session.node);
    });
    const found = await findEntries(tx, own, feeds);
    const messages = await messagesOf(
      tx,
      flatMap(found, ({ fresh, retries }) => fresh.concat(retries.entries)),
    );
    const pages = new Map(found.map((each, index) => [own[index], pageOf(tx, each, messages)]));
    return requests.map((request) => pages.get(request));
  },
  {
    background: ({ lane }) => lane !== EVENT_LANES.first,
    connection: ({ lane }) => (lane === EVENT_LANES.first ? 'urgent' : 'events'),
    owner: ({ destination }) => tenantOf(destination),
    size: ({ limit, retryLimit }) => limit + retryLimit,
  },
);

interface Found {
  span: Span;
  total: number;
  fresh: Entry[];
  retries: DueRetries;
}

async function findEntries(tx: Transaction, requests: FeedRead[], feeds: Map<string, FeedState>): Promise<Found[]> {
  const feedOf = (key: FeedKey): FeedState => feeds.get(feedName(key)) as FeedState;
  const spans = requests.map((request) => ({ ...request, after: Math.max(request.after, feedOf(request).settled) }));
  const [fresh, retries] = await Promise.all([
    entriesIn(tx, spans),
    Promise.all(requests.map((request) => (feedOf(request).retries > 0 ? dueRetries(tx, request) : NO_RETRIES))),
  ]);
  return spans.map((span, index) => ({
    span,
    total: feedOf(span).total,
    fresh: fresh[index] as Entry[],
    retries: retries[index] as DueRetries,
  }));
}

function pageOf(tx: Transaction, { span, total, ...found }: Found, messages: Map<number, Message>): FeedPage {
  const [fresh, retries] = [render(tx, found.fresh, messages), render(tx, found.retries.entries, messages)];
  const rendered = new Set(retries.events.map(({ position }) => position));
  const last = found.fresh.at(-1);
  return {
    fresh: toColumns(fresh.events),
    readTo: last?.position ?? span.after,
    hasMore: found.fresh.length === span.limit,
    total,
    beyond: Math.max(0, total - (last?.total ?? total)),
    retries: retries.events,
    erased: found.retries.positions.filter((position) => !rendered.has(position)),
    lost: fresh.lost + retries.lost,
    nextRetryInMs: found.retries.nextInMs,
  };
}

interface DueRetries {
  positions: number[];
  entries: Entry[];
  nextInMs?: number | undefined;
}

const NO_RETRIES: DueRetries = { positions: [], entries: [] };

async function dueRetries(tx: Transaction, { held, retryLimit, ...feed }: FeedRead): Promise<DueRetries> {
  const { db, nowMs } = tx;
  const next = await db.tuples<[position: number, dueAtMs: number]>(sql`SELECT position, due_at FROM event_retries
    WHERE ${inFeed(feed)} AND NOT position ${inInts(held)} ORDER BY due_at LIMIT ${retryLimit + 1}`);
  const positions = next.slice(0, retryLimit).flatMap(([position, dueAtMs]) => (dueAtMs <= nowMs ? [position] : []));
  const nextMs = next[positions.length]?.[1];
  const nextInMs = nextMs === undefined ? undefined : nextMs - nowMs;
  return { positions, entries: await entriesAt(tx, feed, positions), nextInMs };
}
