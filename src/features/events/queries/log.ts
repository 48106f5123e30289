import { sum } from '../../../core/collections.js';
import {
  EVENT_LANES,
  type EventLane,
  type FeedKey,
  feedName,
  matchesType,
  positionAt,
  tenantDestination,
} from '../../../core/events.js';
import { formatId } from '../../../core/ids.js';
import { GIVE_UP_MS } from '../../../core/retry.js';
import { isoTime } from '../../../core/time.js';
import type { RowWrite, Value } from '../../../store/database.js';
import { GREATEST, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { Rendered } from './rendered.js';

// The event log. A row holds one finished body, or many changes to messages, whose bodies are made when they are read.
// Its `position` is that of its last event, and its `total` counts the feed's events up to there.

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** The feed has more to read. With `total`, that is its new events, of which it now has so many. */
    feed: FeedKey & { total?: number; isPosted: boolean; audience: 'everyone' };
    offer: Offer;
    /** For the host's listener. */
    event: { tenant: string; id: string; body: string };
  }
}

/** A commit's events of the first lane, which a feed that has caught up posts without a read. `total` includes them. */
export interface Offer extends FeedKey {
  total: number;
  events: Rendered[];
}

const CHANGES_PER_ROW = 64;

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'events',
  columns: {
    id: 'int',
    destination: 'text',
    lane: 'int',
    position: 'int',
    size: 'int',
    total: 'int',
    at: 'int',
    type: 'text',
    contact: 'text',
    body: 'text',
  },
};

/**
 * Locks the feed's row until the commit, so on PostgreSQL too its positions become visible in order, and a cursor
 * skips none. A feed that has never had a URL is not `expected` to be delivered, and only its last three days wait.
 */
const RESERVE: RowWrite = {
  kind: 'insert',
  table: 'event_feeds',
  columns: { destination: 'text', lane: 'int', head: 'int', total: 'int', settled: 'int', expected: 'int' },
  onConflict: sql`(destination, lane) DO UPDATE SET
    head = ${GREATEST}(event_feeds.head + excluded.total, excluded.head),
    total = event_feeds.total + excluded.total,
    settled = ${GREATEST}(event_feeds.settled, CASE WHEN event_feeds.expected = 0 THEN excluded.settled ELSE 0 END),
    expected = ${GREATEST}(event_feeds.expected, excluded.expected)`,
};

/** Who wants events, beyond what the settings say. */
export class Subscribers {
  /** What the host listens for. */
  listeners = { message: false, event: false };
  /** Tenants that have had a URL. If it is taken away, their events go on being logged, and wait for the next. */
  expected = new Set<string>();
  expectedAtMs = 0;
  /** Those added since the last read of them. The next may not see a commit that is under way on another connection. */
  private added = new Set<string>();

  expect(tenant: string): void {
    this.expected.add(tenant);
    this.added.add(tenant);
  }

  forget(tenant: string): void {
    this.expected.delete(tenant);
    this.added.delete(tenant);
  }

  takeStored(tenants: string[], nowMs: number): void {
    this.expected = new Set([...tenants, ...this.added]);
    this.added = new Set();
    this.expectedAtMs = nowMs;
  }
}

export function eventId({ session }: Transaction, rowId: number, index: number): string {
  return `${formatId('evt', rowId)}${session.installation}${index === 0 ? '' : `_${index}`}`;
}

export function eventBody(type: string, atMs: number, data: unknown): string {
  return `{"type":"${type}","timestamp":"${isoTime(atMs)}","data":${JSON.stringify(data)}}`;
}

/** `contact` is whose data it holds, so that it can be erased. */
export function emitEvent(
  tx: Transaction,
  tenant: string,
  type: string,
  data: unknown,
  contact?: string,
  lane: EventLane = EVENT_LANES.first,
): void {
  const body = eventBody(type, tx.nowMs, data);
  const route = routeOf(tx, tenant, type, lane);
  if (route) feedOf(tx, route).rows.push({ type, contact, atMs: tx.nowMs, items: [body], heard: new Map([[0, body]]) });
}

export function emitForward(tx: Transaction, key: FeedKey, body: string, contact: string | undefined): void {
  const row = { type: 'forward', contact, atMs: tx.nowMs, items: [body], heard: new Map() };
  tx.collector(NewEvents).feed(key, undefined, true).rows.push(row);
}

/** `change` is a `MessageChange` as JSON. `heard` is the event's body, if the host listens. */
export function addChange(feed: NewFeed, change: string, atMs: number, heard?: string): void {
  if (!feed.changes || feed.changes.items.length === CHANGES_PER_ROW) {
    feed.changes = { type: null, atMs, items: [], heard: new Map() };
    feed.rows.push(feed.changes);
  }
  if (heard) feed.changes.heard.set(feed.changes.items.length, heard);
  feed.changes.items.push(change);
}

/** Where one of a tenant's events goes. */
export type Route = [tenant: string, lane: EventLane, isPosted: boolean];

/** Undefined if nobody wants the event. */
export function routeOf(tx: Transaction, tenant: string, type: string, lane: EventLane): Route | undefined {
  const settings = tx.settings.tenants.get(tenant);
  if (!settings) return undefined;
  const hasUrl = settings.events !== undefined;
  if (matchesType(settings.eventTypes, type)) return [tenant, lane, hasUrl && lane !== EVENT_LANES.unposted];
  // With a URL, `types` chooses what is posted. Without one, it chooses what is kept.
  if (!hasUrl && !tx.session.memory(Subscribers).listeners.event) return undefined;
  return [tenant, EVENT_LANES.unposted, false];
}

export function feedOf(tx: Transaction, [tenant, lane, isPosted]: Route): NewFeed {
  return tx.collector(NewEvents).feed({ destination: tenantDestination(tenant), lane }, tenant, isPosted);
}

interface NewRow {
  /** Null for a row of changes. */
  type: string | null;
  contact?: string | undefined;
  /** Of its first event. */
  atMs: number;
  items: string[];
  /** The bodies for the host's listener, by item. */
  heard: Map<number, string>;
}

interface NewFeed extends FeedKey {
  tenant: string | undefined;
  isPosted: boolean;
  rows: NewRow[];
  /** The row that takes the next change. */
  changes?: NewRow;
}

/** The events that one commit adds to the log. */
class NewEvents {
  private readonly feeds = new Map<string, NewFeed>();

  feed(key: FeedKey, tenant: string | undefined, isPosted: boolean): NewFeed {
    const { destination, lane } = key;
    const feed = this.feeds.get(feedName(key)) ?? { destination, lane, tenant, isPosted, rows: [] };
    feed.isPosted ||= isPosted;
    this.feeds.set(feedName(key), feed);
    return feed;
  }

  async write(tx: Transaction): Promise<void> {
    // In one order on every node, so that their locks cannot cross.
    const feeds = [...this.feeds.keys()].sort().map((name) => this.feeds.get(name) as NewFeed);
    const rowCount = sum(feeds, ({ rows }) => rows.length);
    const [ends, ids] = await Promise.all([reserve(tx, feeds), tx.db.nextIds('events', rowCount)]);
    const subscribers = tx.session.memory(Subscribers);
    const values: Value[][] = [];
    for (const feed of feeds) {
      const { destination, lane, tenant, isPosted } = feed;
      const { head, total } = ends.get(feedName(feed)) as FeedEnd;
      const ready: Rendered[] = [];
      let after = sizeOf(feed);
      for (const { type, contact = null, atMs, items, heard } of feed.rows) {
        const id = ids[values.length] as number;
        const body = type === null ? `[${items.join()}]` : (items[0] as string);
        after -= items.length;
        values.push([id, destination, lane, head - after, items.length, total - after, atMs, type, contact, body]);
        if (isPosted && lane === EVENT_LANES.first)
          ready.push({ position: head - after, id: eventId(tx, id, 0), body });
        if (tenant === undefined || !subscribers.listeners.event) continue;
        for (const [index, body] of heard) tx.announce({ kind: 'event', tenant, id: eventId(tx, id, index), body });
      }
      if (isPosted && tenant !== undefined) subscribers.expect(tenant);
      if (ready.length > 0) tx.announce({ kind: 'offer', destination, lane, total, events: ready });
      tx.announce({ kind: 'feed', destination, lane, total, isPosted, audience: 'everyone' });
    }
    await tx.db.write(INSERT, values);
  }
}

const sizeOf = ({ rows }: NewFeed): number => sum(rows, ({ items }) => items.length);

interface FeedEnd extends FeedKey {
  head: number;
  total: number;
}

/** Takes the positions of the new events, and returns where each feed now ends. */
async function reserve({ db, nowMs }: Transaction, feeds: NewFeed[]): Promise<Map<string, FeedEnd>> {
  const tooOld = positionAt(nowMs - GIVE_UP_MS);
  const reservations = feeds.map((feed) => {
    const size = sizeOf(feed);
    return [feed.destination, feed.lane, positionAt(nowMs) + size, size, tooOld, Number(feed.isPosted)];
  });
  await db.write(RESERVE, reservations);
  const ends = await db.all<FeedEnd>(sql`SELECT destination, lane, head, total FROM event_feeds
    WHERE destination ${inTexts(feeds.map(({ destination }) => destination))}`);
  return new Map(ends.map((end) => [feedName(end), end]));
}
