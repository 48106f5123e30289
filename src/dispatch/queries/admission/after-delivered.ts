import { groupBy } from '../../../core/collections.js';
import { hasArrivedOrNever } from '../../../core/conversation-order.js';
import { isOpen, type Message } from '../../../core/message.js';
import { remember, wake } from '../../../core/transitions.js';
import { LANES } from '../../../core/words.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { ANY_ID, blockOf, idsTo } from '../../../store/messages/search.js';
import { selectMessages } from '../../../store/messages/select.js';
import { sideBySide, type Transaction } from '../../../store/transaction.js';
import type { Candidate, OpenGate } from './gate.js';

/** How many of the contact's messages are searched for the one before. */
const LOOK_BACK = 50;

/** A message with `after: "delivered"` waits for the one before it to arrive, for `deliveredWait` at most. */
export const afterDelivered: OpenGate = async (tx, candidates) => {
  // Being woken clears the reason, so one that still has it has waited out its time.
  const asking = candidates.filter(
    ({ message }) => message.details.afterDelivered && message.reason !== 'conversation',
  );
  if (asking.length === 0) return undefined;
  const neighbours = groupBy(asking, ({ message }) => blockOf(message.id));
  const found = await sideBySide([...neighbours.values()], (some) => messagesBefore(tx, some));
  const previous = new Map(found.flat().filter(([, before]) => !hasArrivedOrNever(before)));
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

/** By id, for each that has one, the message before it. They share their searches, so their ids should be close. */
async function messagesBefore(tx: Transaction, candidates: Candidate[]): Promise<[id: number, before: Message][]> {
  const found: [number, Message][] = [];
  /** Those that are still searching, each with how many of its contact's messages it has passed. */
  const searching = new Map(candidates.map((candidate) => [candidate, 0]));
  let before = ANY_ID;
  // The first page has room for the candidates and for one before each, which ends most searches.
  for (let limit = 2 * candidates.length - 1; searching.size > 0; limit *= 2) {
    const left = [...searching.keys()];
    before = Math.min(before, Math.max(...left.map(({ message }) => message.id)));
    const names = left.flatMap(({ aliases }) => aliases);
    const { ids } = await idsTo(tx.db, [...new Set(names)], { after: 0, before }, limit);
    const byContact = groupBy(await selectMessages(tx, ids), ({ contact }) => contact);
    for (const [candidate, passed] of searching) {
      const { message, aliases } = candidate;
      const earlier = aliases.flatMap((alias) => byContact.get(alias) ?? []).filter(({ id }) => id < message.id);
      const latest = earlier.sort((a, b) => b.id - a.id).find((other) => goesBefore(tx, other, candidate));
      if (latest) found.push([message.id, latest]);
      if (latest || passed + earlier.length >= LOOK_BACK) searching.delete(candidate);
      else searching.set(candidate, passed + earlier.length);
    }
    if (ids.length < limit) break;
    before = ids.at(-1) as number;
  }
  return found;
}

/** Whether it is the tenant's, in the same conversation, and has gone or is about to. */
function goesBefore(tx: Transaction, other: Message, { stream }: Candidate): boolean {
  const { tenant, number, campaign, lane } = tx.session.streams.get(other.stream);
  const isNext = campaign === 0 && other.sendAtMs <= tx.nowMs && LANES.indexOf(lane) <= LANES.indexOf(stream.lane);
  const isUnderWay = other.state === 'queued' ? isNext : other.state !== 'skipped';
  return tenant === stream.tenant && number === stream.number && isUnderWay;
}
