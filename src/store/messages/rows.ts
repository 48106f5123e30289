import { type Details, type Message, NO_DETAILS, NO_HISTORY } from '../../core/message.js';
import type { Database } from '../database.js';
import type { ListParam, Value } from '../sql.js';
import { tableOf } from '../table.js';
import { applyStagedContents, dropStagedContents } from './staged.js';

// The `messages` table: what is known of a message when it is queued. Few are ever written again.

const MESSAGES = tableOf<Message>('messages')({
  stream: ['int', ({ stream }) => stream],
  cost: ['int', ({ cost }) => cost],
  in_batch: ['int', ({ inBatch }) => (inBatch ? 1 : 0)],
  created_at: ['int', ({ createdAtMs }) => createdAtMs],
  send_at: ['int', ({ sendAtMs }) => sendAtMs],
  expires_at: ['int', ({ expiresAtMs }) => expiresAtMs],
  lane_reason: ['text', ({ laneReason }) => laneReason],
  category: ['text', ({ category }) => category ?? null],
  template: ['text', ({ template }) => template ?? null],
  contact: ['text', ({ contact }) => contact],
  details: ['text', detailsOf],
  content: ['text', ({ content }) => content],
  idempotency_key: ['text', ({ idempotencyKey }) => idempotencyKey ?? null],
  id: ['int', ({ id }) => id],
});

function detailsOf({ details, isDamaged }: Message): string | null {
  // Writing the row again must not make it look whole.
  if (isDamaged) return 'damaged';
  return details === NO_DETAILS ? null : JSON.stringify(details);
}

export const insertMessages = MESSAGES.writer('insert');
const updateRows = MESSAGES.writer('update');

export async function updateMessages(db: Database, messages: Message[]): Promise<void> {
  await updateRows(db, messages);
  await dropStagedContents(
    db,
    messages.map(({ id }) => id),
  );
}

/** Whether a change reaches this table. */
export function rowDiffers(a: Message, b: Message): boolean {
  return (
    a.stream !== b.stream ||
    a.cost !== b.cost ||
    a.expiresAtMs !== b.expiresAtMs ||
    a.category !== b.category ||
    a.details !== b.details ||
    a.contact !== b.contact ||
    a.idempotencyKey !== b.idempotencyKey
  );
}

/** The messages as they were when they were queued. */
export async function selectRows(db: Database, ids: ListParam): Promise<Message[]> {
  const messages = (await MESSAGES.selectByIds(db, ids)).map(fromRow);
  await applyStagedContents(db, messages);
  return messages;
}

function fromRow(row: Value[]): Message {
  const { at } = MESSAGES;
  const createdAtMs = row[at.created_at] as number;
  const sendAtMs = row[at.send_at] as number;
  const message: Message = {
    id: row[at.id] as number,
    stream: row[at.stream] as number,
    state: 'queued',
    reason: sendAtMs > createdAtMs ? 'scheduled' : null,
    dueAtMs: sendAtMs,
    lock: null,
    place: 0,
    contact: row[at.contact] as string,
    content: row[at.content] as string,
    laneReason: row[at.lane_reason] as Message['laneReason'],
    template: (row[at.template] ?? undefined) as Message['template'],
    category: (row[at.category] ?? undefined) as Message['category'],
    inBatch: row[at.in_batch] === 1,
    cost: row[at.cost] as number,
    createdAtMs,
    sendAtMs,
    expiresAtMs: row[at.expires_at] as number | null,
    idempotencyKey: (row[at.idempotency_key] ?? undefined) as Message['idempotencyKey'],
    details: NO_DETAILS,
    history: NO_HISTORY,
    isDamaged: undefined,
  };
  const details = row[at.details];
  if (details !== null) message.details = readJson<Details>(message, details as string) ?? NO_DETAILS;
  return message;
}

/** A column that is no longer JSON marks its message, which can then still be listed, cancelled and failed. */
export function readJson<Parsed>(message: Message, json: string): Parsed | undefined {
  try {
    return JSON.parse(json);
  } catch {
    message.isDamaged = true;
    return undefined;
  }
}
