import type { Message } from '../../core/message.js';
import type { Database, RowWrite } from '../database.js';
import { sql } from '../sql.js';
import type { Transaction } from '../transaction.js';
import type { StreamRecord } from './streams.js';

// The `free_form` table: queued messages that are or could become replies, by contact. A customer's message or a
// takeover finds them here. Templates and batches are not listed, so they cost nothing.

const COLUMNS = { contact: 'text', stream: 'int', id: 'int' } as const;
const INSERT: RowWrite = { kind: 'insert', table: 'free_form', columns: COLUMNS };
const DELETE: RowWrite = { kind: 'delete', table: 'free_form', columns: COLUMNS };

export function isFreeForm({ laneReason }: Message): boolean {
  return laneReason === 'reply' || laneReason === 'reply_budget_spent' || laneReason === 'no_recent_inbound';
}

const rowsOf = (messages: Message[]) =>
  messages.filter(isFreeForm).map(({ contact, stream, id }) => [contact, stream, id]);

export const addFreeForm = (db: Database, messages: Message[]): Promise<void> => db.write(INSERT, rowsOf(messages));
export const removeFreeForm = (db: Database, messages: Message[]): Promise<void> => db.write(DELETE, rowsOf(messages));

/** For each of the names, the oldest `limit` in each stream that is wanted. */
export async function queuedFreeForm(
  { db, session }: Transaction,
  names: string[],
  isWanted: (stream: StreamRecord) => boolean,
  limit: number,
): Promise<number[]> {
  const streams = await Promise.all(names.map((name) => streamsOf(db, name)));
  await session.streams.load(db, streams.flat());
  const reads = names.flatMap((name, index) =>
    (streams[index] as number[])
      .filter((id) => isWanted(session.streams.get(id)))
      .map((id) => oldestIn(db, name, id, limit)),
  );
  return (await Promise.all(reads)).flat();
}

/** The streams in which the contact has some. It steps from one to the next, however many messages each has. */
async function streamsOf(db: Database, contact: string): Promise<number[]> {
  const streams: number[] = [];
  for (;;) {
    const [next] = await db.tuples<[number]>(sql`SELECT stream FROM free_form
      WHERE contact = ${contact} AND stream > ${streams.at(-1) ?? 0} ORDER BY stream LIMIT 1`);
    if (!next) return streams;
    streams.push(next[0]);
  }
}

async function oldestIn(db: Database, contact: string, stream: number, limit: number): Promise<number[]> {
  const oldest = sql`SELECT id FROM free_form WHERE contact = ${contact} AND stream = ${stream} ORDER BY id LIMIT ${limit}`;
  return (await db.tuples<[number]>(oldest)).flat();
}
