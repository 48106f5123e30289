import { wake } from '../../core/transitions.js';
import type { WaitReason } from '../../core/words.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { idsPutOff } from '../../store/messages/search.js';
import type { Transaction } from '../../store/transaction.js';
import { queuedStreams } from './heads.js';

/** Any more than this in one stream wake at their own time. */
const MAX_WOKEN = 500;

/** Ends the waits for one reason on some numbers, since their cause may be over. Whoever must still wait is put off again. */
export async function wakeWaiting(tx: Transaction, reason: WaitReason, concerns: (number: string) => boolean) {
  for (const key of await queuedStreams(tx)) {
    if (key.campaign !== 0 && concerns(key.number)) tx.announce({ kind: 'changed', key });
  }
  for (const { id, number } of await queuedStreams(tx, reason)) {
    if (!concerns(number)) continue;
    const waiting = await MessageSet.byIds(tx, await idsPutOff(tx.db, id, reason, tx.nowMs, MAX_WOKEN));
    await waiting.apply((message) => wake(message, tx.nowMs));
  }
}
