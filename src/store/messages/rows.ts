import { type Message, NO_DETAILS, NO_HISTORY, providerIdOf } from '../../core/message.js';
import type { Param, RowWrite, Value } from '../database.js';
import type { Transaction } from '../transaction.js';

// How a message is laid out in its row.

const PROGRESS = {
  state: 'text',
  reason: 'text',
  due_at: 'int',
  line: 'text',
  place: 'int',
  provider_key: 'int',
  history: 'text',
} as const;
const REST = {
  stream: 'int',
  cost: 'int',
  lane_reason: 'text',
  created_at: 'int',
  send_at: 'int',
  expires_at: 'int',
  contact: 'text',
  details: 'text',
  content: 'text',
} as const;

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'messages',
  columns: { state: 'text', reason: 'text', due_at: 'int', place: 'int', ...REST, idempotency_key: 'text', id: 'int' },
};
// Naming a column makes the database rewrite its indexes, so the common update names few.
const UPDATE_PROGRESS: RowWrite = { kind: 'update', table: 'messages', columns: { ...PROGRESS, id: 'int' } };
const UPDATE_REST: RowWrite = { kind: 'update', table: 'messages', columns: { ...REST, id: 'int' } };

const SELECT = `SELECT id, stream, state, reason, due_at, line, place, contact, content, lane_reason, cost,
  created_at, send_at, expires_at, details, history FROM messages`;

type Row = [
  id: number,
  stream: number,
  state: Message['state'],
  reason: string | null,
  dueAtMs: number,
  line: string | null,
  place: number,
  contact: string,
  content: string,
  laneReason: Message['laneReason'],
  cost: number,
  createdAtMs: number,
  sendAtMs: number,
  expiresAtMs: number | null,
  details: string | null,
  history: string | null,
];

function fromRow(row: Row): Message {
  return {
    id: row[0],
    stream: row[1],
    state: row[2],
    reason: row[3],
    dueAtMs: row[4],
    line: row[5],
    place: row[6],
    contact: row[7],
    content: row[8],
    laneReason: row[9],
    cost: row[10],
    createdAtMs: row[11],
    sendAtMs: row[12],
    expiresAtMs: row[13],
    details: row[14] === null ? NO_DETAILS : JSON.parse(row[14]),
    history: row[15] === null ? NO_HISTORY : JSON.parse(row[15]),
  };
}

function restOf(message: Message): Value[] {
  const { stream, cost, laneReason, createdAtMs, sendAtMs, expiresAtMs, contact, details, content } = message;
  const detailsJson = details === NO_DETAILS ? null : JSON.stringify(details);
  return [stream, cost, laneReason, createdAtMs, sendAtMs, expiresAtMs, contact, detailsJson, content];
}

function progressOf(message: Message): Value[] {
  const { state, reason, dueAtMs, line, place, history, id } = message;
  const providerId = providerIdOf(message);
  return [
    state,
    reason,
    dueAtMs,
    line,
    place,
    providerId ? providerKey(providerId) : null,
    JSON.stringify(history),
    id,
  ];
}

function restDiffers(a: Message, b: Message): boolean {
  return (
    a.stream !== b.stream ||
    a.cost !== b.cost ||
    a.expiresAtMs !== b.expiresAtMs ||
    a.details !== b.details ||
    a.contact !== b.contact
  );
}

/** The provider's ids are long, so the index holds a short hash (FNV-1a), and a search checks what it finds. */
export function providerKey(providerId: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < providerId.length; index++)
    hash = Math.imul(hash ^ providerId.charCodeAt(index), 0x01000193);
  return hash;
}

/** `clause` follows `FROM messages`. The messages' streams are loaded too. */
export async function selectMessages(tx: Transaction, clause: string, ...params: Param[]): Promise<Message[]> {
  const messages = (await tx.db.tuples<Row>(`${SELECT} ${clause}`, ...params)).map(fromRow);
  await tx.session.streams.load(
    tx.db,
    messages.map(({ stream }) => stream),
  );
  return messages;
}

/** Locks the first message of each line that has one. If another node is taking that one out, the next is found. */
export async function firstInLines(tx: Transaction, lines: string[]): Promise<Map<string, number>> {
  const first = `SELECT id FROM messages INDEXED BY messages_in_line
    WHERE line = list.value ORDER BY place, id LIMIT 1 FOR UPDATE`;
  const sql = `WITH firsts AS MATERIALIZED (SELECT value, (${first}) AS id FROM :texts)
    SELECT value, id FROM firsts WHERE id IS NOT NULL`;
  return new Map(await tx.db.tuples<[string, number]>(sql, lines));
}

export async function insertRows(tx: Transaction, messages: Message[], keys: ReadonlyMap<number, string>) {
  const rows = messages.map((each) => [
    each.state,
    each.reason,
    each.dueAtMs,
    0,
    ...restOf(each),
    keys.get(each.id) ?? null,
    each.id,
  ]);
  await tx.db.write(INSERT, rows);
}

export async function updateRows(tx: Transaction, changes: [before: Message, after: Message][]): Promise<void> {
  const reshaped = changes.filter(([before, after]) => restDiffers(before, after));
  await tx.db.write(
    UPDATE_PROGRESS,
    changes.map(([, after]) => progressOf(after)),
  );
  await tx.db.write(
    UPDATE_REST,
    reshaped.map(([, after]) => [...restOf(after), after.id]),
  );
}
