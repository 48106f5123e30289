import { type Message, NEVER_MS } from '../../core/message.js';
import type { Database, RowWrite } from '../database.js';
import { indexedBy, inInts, sql } from '../sql.js';
import type { IdRange } from './search.js';

// The `queue` table: which messages wait, by stream and due time. Those with neighbouring ids share a row, a bit for
// each. Setting and clearing bits needs no read, and does the same in any order.

/** As many bits as both databases and a JavaScript number hold exactly. */
const IDS_PER_ROW = 48;
const BITS = Array.from({ length: IDS_PER_ROW }, (_, place) => 2 ** place);

/** `expiresAtMs` is at or before the earliest deadline in the row. */
type Row = [stream: number, dueAtMs: number, firstId: number, cost: number, bits: number, expiresAtMs: number | null];
type Entry = Pick<Message, 'id' | 'stream' | 'dueAtMs' | 'cost' | 'expiresAtMs'>;

const KEY = { stream: 'int', due_at: 'int', first_id: 'int', cost: 'int' } as const;
const SELECT = sql`SELECT stream, due_at, first_id, cost, bits, expires_at FROM queue`;

const SET_BITS: RowWrite = {
  kind: 'insert',
  table: 'queue',
  columns: { ...KEY, bits: 'int', expires_at: 'int' },
  onConflict: `(stream, due_at, first_id, cost) DO UPDATE SET bits = queue.bits | excluded.bits,
    expires_at = CASE WHEN excluded.expires_at < queue.expires_at THEN excluded.expires_at ELSE queue.expires_at END`,
};
const DELETE_ROW: RowWrite = { kind: 'delete', table: 'queue', columns: { ...KEY, bits: 'int' } };
const CLEAR_BITS: RowWrite = {
  kind: 'update',
  table: 'queue',
  columns: { bits: 'int', ...KEY },
  keyLength: 4,
  newValue: (given) => `queue.bits & ~${given}`,
};
const SET_DEADLINE: RowWrite = {
  kind: 'update',
  table: 'queue',
  columns: { expires_at: 'int', ...KEY, bits: 'int' },
  keyLength: 5,
};

function rowsOf(entries: readonly Entry[]): Row[] {
  const byFirstId = new Map<number, Row[]>();
  for (const { id, stream, dueAtMs, cost, expiresAtMs } of entries) {
    const place = id % IDS_PER_ROW;
    const bit = BITS[place] as number;
    const rows = byFirstId.get(id - place);
    const row = rows?.find((each) => each[0] === stream && each[1] === dueAtMs && each[3] === cost);
    if (row) {
      row[4] += bit;
      if (expiresAtMs !== null) row[5] = Math.min(row[5] ?? Infinity, expiresAtMs);
    } else if (rows) rows.push([stream, dueAtMs, id - place, cost, bit, expiresAtMs]);
    else byFirstId.set(id - place, [[stream, dueAtMs, id - place, cost, bit, expiresAtMs]]);
  }
  return [...byFirstId.values()].flat();
}

function entriesIn([stream, dueAtMs, firstId, cost, bits, expiresAtMs]: Row, entries: Entry[] = []): Entry[] {
  for (let id = firstId, rest = bits; rest > 0; id++) {
    const half = Math.floor(rest / 2);
    if (rest !== 2 * half) entries.push({ id, stream, dueAtMs, cost, expiresAtMs });
    rest = half;
  }
  return entries;
}

export function addToQueue(db: Database, entries: readonly Entry[]): Promise<void> {
  return db.write(SET_BITS, rowsOf(entries));
}

export async function removeFromQueue(db: Database, entries: readonly Entry[]): Promise<void> {
  const rows = rowsOf(entries);
  await db.write(
    DELETE_ROW,
    rows.map((row) => row.slice(0, 5)),
  );
  await db.write(
    CLEAR_BITS,
    rows.map(([stream, dueAtMs, firstId, cost, bits]) => [bits, stream, dueAtMs, firstId, cost]),
  );
}

/** Whether a change to a queued message moves it in the queue. */
export function movesInQueue(a: Entry, b: Entry): boolean {
  return a.stream !== b.stream || a.dueAtMs !== b.dueAtMs || a.cost !== b.cost || a.expiresAtMs !== b.expiresAtMs;
}

/**
 * The first messages of a stream, in the order in which they go. Those that wait for an event are left out.
 * By due time and never by an id cursor: retries come back with old ids, and PostgreSQL commits ids out of order.
 */
export async function readQueue(db: Database, stream: number, limit: number): Promise<Entry[]> {
  for (let rowLimit = 4 + Math.ceil(limit / 2); ; rowLimit *= 3) {
    const rows = await db.tuples<Row>(sql`${SELECT} WHERE stream = ${stream} AND due_at < ${NEVER_MS}
      ORDER BY due_at, first_id LIMIT ${rowLimit}`);
    const entries: Entry[] = [];
    let isMixed = false;
    for (const [index, row] of rows.entries()) {
      // Rows that differ only in cost hold interleaved ids, so they are read together and sorted.
      const continues = row[1] === rows[index - 1]?.[1] && row[2] === rows[index - 1]?.[2];
      if (!continues && entries.length >= limit) {
        rows.length = 0;
        break;
      }
      isMixed ||= continues;
      entriesIn(row, entries);
      // Two nodes each cleared a part of it.
      if (row[4] === 0) await db.write(DELETE_ROW, [row.slice(0, 5)]);
    }
    if (rows.length === rowLimit) continue;
    if (isMixed) entries.sort((a, b) => a.dueAtMs - b.dueAtMs || a.id - b.id);
    return entries.slice(0, limit);
  }
}

/** Some of what the streams have queued, due or not, in no order. It may be a row more than `limit`. */
export async function queuedIn(db: Database, streams: number[], limit: number): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const row of await db.tuples<Row>(sql`${SELECT} WHERE stream ${inInts(streams)} AND bits > 0 LIMIT ${limit}`)) {
    if (entries.length < limit) entriesIn(row, entries);
  }
  return entries;
}

/** The highest ids in the range that a stream has queued, due or not. It reads all the stream's rows. */
export async function newestQueued(db: Database, stream: number, { after, before }: IdRange, limit: number) {
  // Rows can share a `first_id`. Those at the top may hold only later ids, and those at the bottom may be cut short.
  const rows = await db.tuples<Row>(sql`${SELECT} WHERE stream = ${stream} AND bits > 0
    AND first_id > ${after - IDS_PER_ROW} AND first_id < ${before} ORDER BY first_id DESC LIMIT ${limit + 2 * IDS_PER_ROW}`);
  const ids = rows.flatMap((row) => entriesIn(row)).map(({ id }) => id);
  return ids
    .filter((id) => id > after && id < before)
    .sort((a, b) => b - a)
    .slice(0, limit);
}

/** The messages of the rows in which a deadline may have passed. Follow with `resetDeadlines` for those that stay. */
export async function mayHaveExpired(db: Database, nowMs: number, limit: number): Promise<number[]> {
  const entries: Entry[] = [];
  const due = sql`${SELECT} ${indexedBy('queue_by_deadline')} WHERE expires_at IS NOT NULL AND expires_at <= ${nowMs}
    ORDER BY expires_at LIMIT ${limit}`;
  for (const row of await db.tuples<Row>(due)) {
    if (row[4] === 0) await db.write(DELETE_ROW, [row.slice(0, 5)]);
    else if (entries.length < limit) entriesIn(row, entries);
  }
  return entries.map(({ id }) => id);
}

/** For the rows that hold exactly these messages. */
export function resetDeadlines(db: Database, entries: readonly Entry[]): Promise<void> {
  return db.write(
    SET_DEADLINE,
    rowsOf(entries).map((row) => [row[5], ...row.slice(0, 5)]),
  );
}
