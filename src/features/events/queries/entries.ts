import { flatMap } from '../../../core/collections.js';
import type { EventLane, FeedKey } from '../../../core/events.js';
import type { Message } from '../../../core/message.js';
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

/** Up to `limit` events of a feed, after a position. */
export interface Span extends FeedKey {
  after: number;
  limit: number;
}

/** The events of each span, in order. Fewer than its `limit` means that there are no more. */
export async function entriesIn(tx: Transaction, spans: Span[]): Promise<Entry[][]> {
  const idLists = await Promise.all(spans.map((span) => rowIdsOf(tx, span)));
  const byRow = await entriesOfRows(tx, idLists.flat());
  return spans.map(({ after, limit }, index) =>
    flatMap(idLists[index] as number[], (id) => byRow.get(id) ?? [])
      .filter(({ position }) => position > after)
      .slice(0, limit),
  );
}

async function rowIdsOf({ db }: Transaction, span: Span): Promise<number[]> {
  const { after, limit } = span;
  if (limit === 0) return [];
  const rows = await db.tuples<[id: number, position: number, size: number]>(sql`SELECT id, position, size
    FROM events WHERE ${inFeed(span)} AND position > ${after} ORDER BY position LIMIT ${limit}`);
  const ids: number[] = [];
  let found = 0;
  for (const [id, position, size] of rows) {
    ids.push(id);
    found += Math.min(size, position - after);
    if (found >= limit) break;
  }
  return ids;
}

export async function entriesAt(tx: Transaction, feed: FeedKey, positions: number[]): Promise<Entry[]> {
  if (positions.length === 0) return [];
  const row = ofListedRow(feed, sql`id`);
  const ids = await tx.db.tuples<[number | null]>(sql`SELECT DISTINCT (${row}) FROM ${listOfInts(positions)}`);
  const wanted = new Set(positions);
  const byRow = await entriesOfRows(
    tx,
    ids.flatMap(([id]) => id ?? []),
  );
  return [...byRow.values()].flat().filter(({ position }) => wanted.has(position));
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

/** By row, in order of position. */
async function entriesOfRows({ db }: Transaction, ids: number[]): Promise<Map<number, Entry[]>> {
  if (ids.length === 0) return new Map();
  const rows = await db.tuples<Row>(
    sql`SELECT id, lane, position, total, at, type, body FROM events WHERE id ${inInts(ids)}`,
  );
  return new Map(rows.sort((a, b) => a[2] - b[2]).map((row) => [row[0], entriesOfRow(row)]));
}

function entriesOfRow([rowId, lane, last, total, atMs, type, body]: Row): Entry[] {
  const sources: Entry['source'][] = type === null ? changesIn(body, atMs) : [body];
  return sources.map((source, index) => {
    const after = sources.length - 1 - index;
    return {
      rowId,
      index,
      lane,
      position: last - after,
      total: total - after,
      atMs: typeof source === 'string' ? atMs : source[2],
      type: type ?? `message.${source[1]}`,
      source,
    };
  });
}

/** Damage must not stop a feed. What is damaged becomes a change to no message, and so is counted as lost. */
function changesIn(body: string, atMs: number): MessageChange[] {
  const changes = parseJson(body);
  return (Array.isArray(changes) ? changes : [changes]).map((change) =>
    isChange(change) ? change : ([0, 'unknown', atMs] as unknown as MessageChange),
  );
}

/** The messages that the entries are about, by id. */
export async function messagesOf(tx: Transaction, entries: Entry[]): Promise<Map<number, Message>> {
  const ids: number[] = [];
  for (const { source } of entries) if (typeof source !== 'string') ids.push(source[0]);
  return new Map((await selectMessages(tx, ids)).map((message) => [message.id, message]));
}

/** Makes the bodies. Those of an erased person are left out. `lost` counts those whose message is gone. */
export function render(
  tx: Transaction,
  entries: Entry[],
  messages: Map<number, Message>,
): { events: Rendered[]; lost: number } {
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
