import {
  EVENT_LANES,
  type EventLane,
  matchesType,
  STATUS_LANES,
  tenantDestination,
  withId,
} from '../../../core/events.js';
import { LISTING, LONG_RUNNING, procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, inInts, sql } from '../../../store/sql.js';
import { type Entry, entriesIn, inFeed, messagesOf, render } from './entries.js';
import { addRetries } from './progress.js';

// A tenant's own use of its log.

/** A few milliseconds of work. */
const ENTRIES_SEARCHED = 500;

export interface Selection {
  tenant: string;
  types: string[] | undefined;
  /** A position can be a little later than its event's time. */
  sinceMs: number;
}

export interface LogPage {
  /** As JSON. */
  events: string[];
  /** For each lane, the position that has been read up to. */
  after: number[];
  hasMore: boolean;
}

/** Merges the lanes, oldest first. It may find nothing of the types asked for, and still have more. */
export const list = procedure(
  async (
    tx,
    { tenant, types, sinceMs, after, limit }: Selection & { after: number[]; limit: number },
  ): Promise<LogPage> => {
    const destination = tenantDestination(tenant);
    const searched = types ? ENTRIES_SEARCHED : limit;
    const spans = Object.values(EVENT_LANES)
      .filter((lane) => !STATUS_LANES.includes(lane) || mayMatchStatuses(types))
      .map((lane) => ({ destination, lane, after: after[lane] ?? 0, limit: searched }));
    const lanes = (await entriesIn(tx, spans)).map((entries) => entries.reverse());
    const readTo = [...after];
    const chosen: Entry[] = [];
    let entry: Entry | undefined;
    for (let seen = 0; seen < searched && chosen.length < limit; seen++) {
      entry = takeOldest(lanes);
      if (!entry) break;
      readTo[entry.lane] = entry.position;
      if (entry.atMs >= sinceMs && matchesType(types, entry.type)) chosen.push(entry);
    }
    const { events } = render(tx, chosen, await messagesOf(tx, chosen));
    return { events: events.map(({ id, body }) => withId(id, body)), after: readTo, hasMore: entry !== undefined };
  },
  LISTING,
);

const mayMatchStatuses = (types: string[] | undefined): boolean =>
  matchesType(types, 'message.') || (types as string[]).some((type) => type.startsWith('message.'));

/** Each lane has its oldest entry last. */
function takeOldest(lanes: Entry[][]): Entry | undefined {
  const timeOf = (lane: Entry[]): number => lane.at(-1)?.atMs ?? Infinity;
  const rowOf = (lane: Entry[]): number => lane.at(-1)?.rowId ?? 0;
  return lanes.reduce((a, b) => ((timeOf(a) - timeOf(b) || rowOf(a) - rowOf(b)) <= 0 ? a : b)).pop();
}

export interface Replay extends Selection {
  lane: EventLane;
  after: number;
  untilMs: number;
}

/** Makes a slice of a lane due again. Returns the position to go on from, if there may be more. */
export const replay = procedure(
  async (tx, { tenant, types, lane, after, sinceMs, untilMs }: Replay): Promise<{ count: number; after?: number }> => {
    const feed = { destination: tenantDestination(tenant), lane };
    const [next = []] = await entriesIn(tx, [{ ...feed, after, limit: ENTRIES_SEARCHED }]);
    const entries = next.filter(({ atMs }) => atMs < untilMs);
    const positions = entries
      .filter(({ atMs, type, source }) => atMs >= sinceMs && source !== '' && matchesType(types, type))
      .map(({ position }) => position);
    if (positions.length > 0) {
      await tx.db.all(sql`SELECT 1 FROM event_feeds WHERE ${inFeed(feed)} ${FOR_UPDATE}`);
      await tx.db.run(sql`UPDATE event_retries SET due_at = ${tx.nowMs}, since = ${tx.nowMs}
        WHERE ${inFeed(feed)} AND position ${inInts(positions)}`);
      const added = await addRetries(tx, feed, positions, tx.nowMs);
      await tx.db.run(sql`UPDATE event_feeds SET retries = retries + ${added} WHERE ${inFeed(feed)}`);
      tx.announce({ kind: 'feed', ...feed, isPosted: true, audience: 'everyone' });
    }
    return { count: positions.length, after: entries[ENTRIES_SEARCHED - 1]?.position };
  },
  LONG_RUNNING,
);
