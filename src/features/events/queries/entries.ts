import type { EventLane, FeedKey } from '../../../core/events.js';
import { parseJson } from '../../../schema/json.js';
import { selectMessages } from '../../../store/messages/select.js';
import { inInts, listOfInts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { eventBody, eventId } from './log.js';
import type { Rendered } from './rendered.js';
import { isChange, type MessageChange, viewAt } from './snapshot.js';

/** One event in the log. */
export interface Entry {
  rowId: number;
  index: number;
  lane: EventLane;
  position: number;
  /** How many events its feed had with this one. */
  total: number;
  atMs: number;
  type: string;
  /** A finished body, which is empty once it has been erased, or what one is made from. */
  source: string | MessageChange;
}

export const inFeed = ({ destination, lane }: FeedKey): Sql => sql`destination = ${destination} AND lane = ${lane}`;

/** A column of the row that holds the event at position `list.value`. */
export const ofListedRow = (feed: FeedKey, column: Sql): Sql =>
  sql`SELECT ${column} FROM events WHERE ${inFeed(feed)} AND position >= list.value ORDER BY position LIMIT 1`;

/** The feed's next events, in order. Fewer than `limit` means that there are no more. */
export async function entriesAfter(tx: Transaction, feed: FeedKey, after: number, limit: number): Promise<Entry[]> {
  const rows = await tx.db.tuples<[id: number, position: number, size: number]>(sql`SELECT id, position, size
    FROM events WHERE ${inFeed(feed)} AND position > ${after} ORDER BY position LIMIT ${limit}`);
  const ids: number[] = [];
  let found = 0;
  for (const [id, position, size] of rows) {
    ids.push(id);
    found += Math.min(size, position - after);
    if (found >= limit) break;
  }
  return (await entriesOfRows(tx, ids)).filter(({ position }) => position > after).slice(0, limit);
}

export async function entriesAt(tx: Transaction, feed: FeedKey, positions: number[]): Promise<Entry[]> {
  if (positions.length === 0) return [];
  const row = ofListedRow(feed, sql`id`);
  const ids = await tx.db.tuples<[number | null]>(sql`SELECT DISTINCT (${row}) FROM ${listOfInts(positions)}`);
  const wanted = new Set(positions);
  const entries = await entriesOfRows(
    tx,
    ids.flatMap(([id]) => id ?? []),
  );
  return entries.filter(({ position }) => wanted.has(position));
}

type Row = [
  id: number,
  lane: EventLane,
  position: number,
  total: number,
  atMs: number,
  type: string | null,
  body: string,
];

async function entriesOfRows({ db }: Transaction, ids: number[]): Promise<Entry[]> {
  if (ids.length === 0) return [];
  const rows = await db.tuples<Row>(
    sql`SELECT id, lane, position, total, at, type, body FROM events WHERE id ${inInts(ids)}`,
  );
  const entries: Entry[] = [];
  for (const [rowId, lane, last, rowTotal, rowAtMs, type, body] of rows.sort((a, b) => a[2] - b[2])) {
    const sources: Entry['source'][] = type === null ? changesIn(body, rowAtMs) : [body];
    for (const [index, source] of sources.entries()) {
      const after = sources.length - 1 - index;
      const atMs = typeof source === 'string' ? rowAtMs : source[2];
      entries.push({
        rowId,
        index,
        lane,
        position: last - after,
        total: rowTotal - after,
        atMs,
        type: type ?? `message.${source[1]}`,
        source,
      });
    }
  }
  return entries;
}

/** Damage must not stop a feed. What is damaged becomes a change to no message, and so is counted as lost. */
function changesIn(body: string, atMs: number): MessageChange[] {
  const changes = parseJson(body);
  return (Array.isArray(changes) ? changes : [changes]).map((change) =>
    isChange(change) ? change : ([0, 'unknown', atMs] as unknown as MessageChange),
  );
}

/** Makes the bodies. Those of an erased person are left out. `lost` counts those whose message is gone. */
export async function render(tx: Transaction, entries: Entry[]): Promise<{ events: Rendered[]; lost: number }> {
  const ids = new Set<number>();
  for (const { source } of entries) if (typeof source !== 'string') ids.add(source[0]);
  const messages = new Map((await selectMessages(tx, [...ids])).map((message) => [message.id, message]));
  const events: Rendered[] = [];
  let lost = 0;
  for (const { rowId, index, position, atMs, type, source } of entries) {
    let body = '';
    if (typeof source === 'string') body = source;
    else {
      const message = messages.get(source[0]);
      if (!message) lost += 1;
      else if (message.contact !== '')
        body = eventBody(type, atMs, viewAt(source, message, tx.session.streams.get(message.stream)));
    }
    if (body !== '') events.push({ position, id: eventId(tx, rowId, index), body });
  }
  return { events, lost };
}
