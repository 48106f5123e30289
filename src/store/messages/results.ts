import { type Attempt, type History, type Message, NO_HISTORY, providerIdOf } from '../../core/message.js';
import type { MessageState } from '../../core/words.js';
import type { Database } from '../database.js';
import type { ListParam, Value } from '../sql.js';
import { tableOf } from '../table.js';
import { readTurn, turnOf } from './flights.js';
import { readJson } from './rows.js';

// The `results` table. A message has no row here until its first attempt ends or something else happens to it.
// One that was accepted at once is kept in plain columns. Only the others have a `history` in JSON.

const RECEIPTS = ['sent', 'delivered', 'read'] as const;
const RARE_STATES: readonly MessageState[] = ['failed', 'skipped', 'unknown'];

const attemptOf = ({ history }: Message): Attempt => history.attempts[0] as Attempt;
const receiptAt = (state: MessageState) => (message: Message) =>
  message.history.changes?.find(([each]) => each === state)?.[1] ?? null;

const RESULTS = tableOf<Message>('results')({
  state: ['text', ({ state }) => state],
  provider_key: ['int', providerKeyOf],

  provider_id: ['text', (message) => (fitsPlainColumns(message) ? (attemptOf(message).providerId as string) : null)],
  turn: ['text', (message) => turnOf(attemptOf(message))],
  started_at: ['int', (message) => attemptOf(message).startedAtMs],
  ended_at: ['int', (message) => attemptOf(message).endedAtMs as number],
  sent_at: ['int', receiptAt('sent')],
  delivered_at: ['int', receiptAt('delivered')],
  read_at: ['int', receiptAt('read')],
  pricing: ['text', ({ history }) => (history.pricing ? JSON.stringify(history.pricing) : null)],

  reason: ['text', ({ reason }) => reason],
  due_at: ['int', ({ dueAtMs }) => dueAtMs],
  conversation_lock: ['text', ({ lock }) => lock],
  place: ['int', ({ place }) => place],
  lookup_key: ['text', lookupKeyOf],
  history: ['text', ({ history }) => JSON.stringify(history)],

  id: ['int', ({ id }) => id],
});

const ACCEPTANCE = ['provider_key', 'provider_id', 'turn', 'started_at', 'ended_at'] as const;
const PROGRESS = ['sent_at', 'delivered_at', 'read_at', 'pricing'] as const;
const LONG_FORM = ['provider_key', 'reason', 'due_at', 'conversation_lock', 'place', 'lookup_key', 'history'] as const;

const WRITERS = {
  accepted: RESULTS.writer('insert', ['state', ...ACCEPTANCE, 'id']),
  // It names no indexed column, so neither database touches an index.
  receipt: RESULTS.writer('update', ['state', ...PROGRESS, 'id']),
  first: RESULTS.writer('insert', ['state', ...LONG_FORM, 'id']),
  later: RESULTS.writer('update', ['state', 'provider_id', ...LONG_FORM, 'id']),
};

/** How a message's result is stored, if it has one. */
export type ResultForm = 'plain' | 'long';

/** The writes of one save. */
export class ResultWrites {
  private readonly lists: Record<keyof typeof WRITERS, Message[]> = { accepted: [], receipt: [], first: [], later: [] };

  /** A first result is inserted, so that it collides with one that another node has written meanwhile. */
  add(message: Message, before: ResultForm | undefined): ResultForm {
    const form = before !== 'long' && fitsPlainColumns(message) ? 'plain' : 'long';
    if (form === 'long') this.lists[before ? 'later' : 'first'].push(message);
    else {
      if (!before) this.lists.accepted.push(message);
      if (message.state !== 'accepted' || message.history.pricing) this.lists.receipt.push(message);
    }
    return form;
  }

  async write(db: Database): Promise<void> {
    for (const name of Object.keys(WRITERS) as (keyof typeof WRITERS)[]) await WRITERS[name](db, this.lists[name]);
  }
}

function fitsPlainColumns({ state, history, contact }: Message): boolean {
  const attempt = history.attempts[0];
  if (history.attempts.length !== 1 || attempt?.outcome !== 'accepted' || contact === '') return false;
  if (attempt.number !== 1 || attempt.providerId === undefined || attempt.error) return false;
  for (const key in history) {
    const isPlain = key === 'attempts' || key === 'changes' || key === 'pricing';
    if (!isPlain && history[key as keyof History] !== undefined) return false;
  }
  const { changes = [] } = history;
  return state === (changes.at(-1)?.[0] ?? 'accepted') && changes.every(([each]) => RECEIPTS.some((r) => r === each));
}

/** Only what is rare is indexed: the bad endings, and the messages that were put off, by their reason. */
export const lookupKey = (stateOrWait: string, stream: number): string => `${stateOrWait} ${stream}`;
export const isLookedUp = (state: MessageState): boolean => RARE_STATES.includes(state);

function lookupKeyOf({ state, reason, stream }: Message): string | null {
  if (state === 'queued') return reason === null ? null : lookupKey(reason, stream);
  return isLookedUp(state) ? lookupKey(state, stream) : null;
}

/** The provider's ids are long, so the index holds a short hash (FNV-1a), and a search checks what it finds. */
export function providerKey(providerId: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < providerId.length; index++)
    hash = Math.imul(hash ^ providerId.charCodeAt(index), 0x01000193);
  return hash;
}

function providerKeyOf(message: Message): number | null {
  const providerId = providerIdOf(message);
  return providerId === undefined ? null : providerKey(providerId);
}

export async function selectResults(db: Database, ids: ListParam): Promise<Map<number, Value[]>> {
  const rows = await RESULTS.selectByIds(db, ids);
  return new Map(rows.map((row) => [row[RESULTS.at.id] as number, row]));
}

/** Completes a message that has just been read. */
export function applyResult(message: Message, row: Value[]): ResultForm {
  const { at } = RESULTS;
  message.state = row[at.state] as MessageState;
  message.reason = row[at.reason] as string | null;
  message.dueAtMs = (row[at.due_at] ?? 0) as number;
  message.lock = row[at.conversation_lock] as string | null;
  message.place = (row[at.place] ?? 0) as number;
  const json = row[at.history] as string | null;
  if (json === null) {
    message.history = plainHistory(message, row);
    return 'plain';
  }
  const history = readJson<History>(message, json);
  if (!Array.isArray(history?.attempts)) message.isDamaged = true;
  message.history = Array.isArray(history?.attempts) ? history : NO_HISTORY;
  return 'long';
}

function plainHistory(message: Message, row: Value[]): History {
  const { at } = RESULTS;
  const { why, waitedFor } = readTurn(row[at.turn] as string);
  const attempt: Attempt = {
    number: 1,
    startedAtMs: row[at.started_at] as number,
    why,
    waitedFor,
    endedAtMs: row[at.ended_at] as number,
    outcome: 'accepted',
    providerId: row[at.provider_id] as string,
    error: undefined,
  };
  const history: History = { attempts: [attempt], changes: undefined, pricing: undefined };
  const changes: NonNullable<History['changes']> = [];
  for (const state of RECEIPTS) {
    const atMs = row[at[`${state}_at`]];
    if (atMs !== null) changes.push([state, atMs as number]);
  }
  if (changes.length > 0) history.changes = changes;
  if (row[at.pricing] !== null) history.pricing = readJson(message, row[at.pricing] as string);
  return history;
}
