import type { Block } from '../../core/campaign.js';
import { formatId } from '../../core/ids.js';
import { INVALID_MESSAGE, type Message, NO_HISTORY } from '../../core/message.js';
import { fail, postpone } from '../../core/transitions.js';
import { causeOf } from '../../store/commit.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { readQueue, removeFromQueue } from '../../store/messages/queue.js';
import { ResultWrites } from '../../store/messages/results.js';
import type { LastResort } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';

const DAMAGE_WAIT_MS = 60_000;
/** A chosen message is among the first of its stream. */
const HEADS_SEARCHED = 2048;

interface Chosen {
  id: number;
  stream: number;
}

export function logFault(tx: Transaction, id: number, cause: string): void {
  const fields = { id: formatId('msg', id), cause };
  tx.announce({ kind: 'log', level: 'error', message: 'a message cannot be handled as it is stored', fields });
}

/** The message can be read. If the fault is damage elsewhere in the store, it is kept for when that has been mended. */
const failOrKeep: LastResort<Chosen, undefined> = async (tx, { id }, error) => {
  const messages = await MessageSet.byIds(tx, [id]);
  await messages.apply((message) => {
    if (message.state !== 'queued' || !tx.db.isDamage(error)) return fail(message, INVALID_MESSAGE, tx.nowMs);
    return postpone(message, 'backoff', tx.nowMs + DAMAGE_WAIT_MS, tx.nowMs);
  });
  logFault(tx, id, causeOf(error));
  return undefined;
};

/** Its row cannot be read at all, so it fails by what the queue knows of it. */
const failUnread: LastResort<Chosen, undefined> = async (tx, { id, stream }, error) => {
  const entry = (await readQueue(tx.db, stream, HEADS_SEARCHED)).find((each) => each.id === id);
  if (!entry) return undefined;
  await removeFromQueue(tx.db, [entry]);
  const queued = { ...entry, state: 'queued', reason: null, lock: null, place: 0, history: NO_HISTORY } as Message;
  const failed = fail(queued, INVALID_MESSAGE, tx.nowMs);
  const results = new ResultWrites();
  results.add(failed, undefined);
  await results.write(tx.db);
  await tx.session.streams.load(tx.db, [stream]);
  tx.counts.add(tx.session.streams.get(stream), queued, -1);
  tx.counts.add(tx.session.streams.get(stream), failed, 1);
  logFault(tx, id, causeOf(error));
  return undefined;
};

/** Nothing can be written of it. Its stream waits, and the others go on. */
const blockStream: LastResort<Chosen, { block: Block }> = async (tx, { id }, error) => {
  logFault(tx, id, causeOf(error));
  return { block: { reason: 'backoff', untilMs: tx.nowMs + DAMAGE_WAIT_MS } };
};

/** What is done, in order, with a message for which no attempt can be begun. */
export const SET_ASIDE = [failOrKeep, failUnread, blockStream];
