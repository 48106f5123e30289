import type { Attempt, Message } from '../../core/message.js';
import type { Database, RowWrite } from '../database.js';
import { sql } from '../sql.js';

// The `flights` table: one row for all the attempts that one commit begins. It is the only record of a first attempt
// until that has ended. A row may outlast some of its attempts, so a message's result always outranks it.

type Turn = Pick<Attempt, 'why' | 'waitedFor'>;

export const turnOf = ({ why, waitedFor }: Turn): string => `${why} ${waitedFor}`;

export function readTurn(text: string): Turn {
  const [why, waitedFor] = text.split(' ');
  return { why, waitedFor } as Turn;
}

export type FlightKey = [lastId: number, name: string];
type Row = [...FlightKey, startedAtMs: number, attempts: string];
/** The column `attempts`. */
type IdsByTurn = Record<string, number[]>;

const KEY = { last_id: 'int', name: 'text' } as const;
const INSERT: RowWrite = {
  kind: 'insert',
  table: 'flights',
  columns: { ...KEY, first_id: 'int', started_at: 'int', attempts: 'text' },
};
const DELETE: RowWrite = { kind: 'delete', table: 'flights', columns: KEY };
const SELECT = sql`SELECT last_id, name, started_at, attempts FROM flights`;

/** The messages' last attempts all began at the same moment. */
export async function insertFlight(db: Database, name: string, messages: Message[]): Promise<FlightKey> {
  const byTurn: IdsByTurn = {};
  let [firstId, lastId, startedAtMs] = [Infinity, 0, 0];
  for (const { id, history } of messages) {
    const attempt = history.attempts.at(-1) as Attempt;
    const turn = turnOf(attempt);
    byTurn[turn] ??= [];
    byTurn[turn].push(id);
    firstId = Math.min(firstId, id);
    lastId = Math.max(lastId, id);
    startedAtMs = attempt.startedAtMs;
  }
  await db.write(INSERT, [[lastId, name, firstId, startedAtMs, JSON.stringify(byTurn)]]);
  return [lastId, name];
}

export function deleteFlights(db: Database, keys: FlightKey[]): Promise<void> {
  return db.write(DELETE, keys);
}

/** The first attempts of those of the messages that a flight lists. */
export async function selectFirstAttempts(db: Database, ids: ReadonlySet<number>): Promise<Map<number, Attempt>> {
  let [firstId, lastId] = [Infinity, 0];
  for (const id of ids) {
    firstId = Math.min(firstId, id);
    lastId = Math.max(lastId, id);
  }
  const rows = await db.tuples<Row>(sql`${SELECT} WHERE last_id >= ${firstId} AND first_id <= ${lastId}`);
  const attempts = new Map<number, Attempt>();
  for (const [, , startedAtMs, json] of rows) {
    for (const [turn, listed] of Object.entries(JSON.parse(json) as IdsByTurn)) {
      for (const id of listed) if (ids.has(id)) attempts.set(id, { number: 1, startedAtMs, ...readTurn(turn) });
    }
  }
  return attempts;
}

/** Every flight that began by then. The slots bound how many there are. */
export async function selectFlights(db: Database, byMs = Number.MAX_SAFE_INTEGER) {
  const rows = await db.tuples<Row>(sql`${SELECT} WHERE started_at <= ${byMs}`);
  return rows.map(([lastId, name, , json]) => ({
    key: [lastId, name] as FlightKey,
    ids: Object.values(JSON.parse(json) as IdsByTurn).flat(),
  }));
}
