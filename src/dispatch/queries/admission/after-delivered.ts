import { hasArrivedOrNever } from '../../../core/conversation-order.js';
import { isOpen, type Message } from '../../../core/message.js';
import { remember, wake } from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { idsTo } from '../../../store/messages/search.js';
import { selectMessages } from '../../../store/messages/select.js';
import type { Transaction } from '../../../store/transaction.js';
import type { Candidate, OpenGate } from './gate.js';

/** How many of the contact's messages are searched for the one before. */
const LOOK_BACK = 50;

/** A message with `after: "delivered"` waits for the one before it to arrive, for `deliveredWait` at most. */
export const afterDelivered: OpenGate = async (tx, candidates) => {
  const previous = new Map<number, Message>();
  for (const candidate of candidates) {
    // Being woken clears the reason, so one that still has it has waited out its time.
    const { details, reason, id } = candidate.message;
    const before = details.afterDelivered && reason !== 'conversation' && (await messageBefore(tx, candidate));
    if (before && !hasArrivedOrNever(before)) previous.set(id, before);
  }
  if (previous.size === 0) return undefined;

  const awaited = new Map<number, number>();
  return {
    check({ message }) {
      const before = previous.get(message.id);
      if (!before) return undefined;
      const fromMs = isOpen(before.state) ? tx.nowMs : (before.history.attempts.at(-1)?.endedAtMs ?? 0);
      const untilMs = fromMs + tx.settings.deliveredWaitMs;
      if (untilMs <= tx.nowMs) return undefined;
      awaited.set(before.id, message.id);
      return { kind: 'postpone', reason: 'conversation', untilMs };
    },
    async save() {
      const earlier = await MessageSet.byIds(tx, [...awaited.keys()]);
      await earlier.apply((message) => remember(message, { awaitedBy: awaited.get(message.id) }));
      // Another node may have taken the receipt since we looked.
      const overdue = earlier.all().filter(hasArrivedOrNever);
      const waiting = await MessageSet.byIds(
        tx,
        overdue.map(({ id }) => awaited.get(id) as number),
      );
      await waiting.apply((message) => wake(message, tx.nowMs));
    },
  };
};

/** The tenant's latest earlier message in the conversation that has gone or is about to. */
async function messageBefore(tx: Transaction, { message, stream, aliases }: Candidate): Promise<Message | undefined> {
  const { ids } = await idsTo(tx.db, aliases, { after: 0, before: message.id }, LOOK_BACK);
  return (await selectMessages(tx, ids)).findLast((other) => {
    const { tenant, number, campaign } = tx.session.streams.get(other.stream);
    const isUnderWay =
      other.state === 'queued' ? campaign === 0 && other.sendAtMs <= tx.nowMs : other.state !== 'skipped';
    return tenant === stream.tenant && number === stream.number && isUnderWay;
  });
}
