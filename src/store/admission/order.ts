import { isOpen, type Message, NEVER_MS } from '../../core/message.js';
import { remember, wake } from '../../core/transitions.js';
import { firstInLines, selectMessages } from '../records/message-rows.js';
import { hasArrivedOrNever, MessageSet } from '../records/message-set.js';
import { blocksBetween, idsTo } from '../records/search.js';
import type { Transaction } from '../transaction.js';
import type { Candidate, OpenGate } from './gate.js';

/** How far back, in ids, `after: "delivered"` looks for the message before. */
const LOOK_BACK = 500_000;

/** A line may have begun under any of the person's names, before we knew the others. */
const linesOf = ({ stream, aliases }: Candidate): string[] => aliases.map((alias) => `${stream.id} ${alias}`);

/**
 * Loose messages of one stream and contact go one at a time. The first to be chosen holds their line, through any
 * retries, until it is no longer open. The others queue up in the store, where they cost no memory and no turns.
 */
export const conversationOrder: OpenGate = async (tx, candidates) => {
  const newcomers = candidates.filter(({ campaign, message }) => !campaign && message.line === null);
  if (newcomers.length === 0) return undefined;
  const taken = await firstInLines(tx, newcomers.flatMap(linesOf));
  return {
    check(candidate) {
      if (candidate.campaign || candidate.message.line !== null) return undefined;
      const lines = linesOf(candidate);
      const line = lines.find((each) => taken.has(each)) ?? (lines[0] as string);
      const isBehind = taken.has(line);
      if (!isBehind) taken.set(line, candidate.message.id);
      candidate.message = { ...candidate.message, line, place: isBehind ? Math.max(1, candidate.message.sendAtMs) : 0 };
      return isBehind ? { kind: 'postpone', reason: 'conversation', untilMs: NEVER_MS } : undefined;
    },
  };
};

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
  const ids = await idsTo(tx, aliases, blocksBetween(Math.max(0, message.id - LOOK_BACK), message.id));
  const earlier = ids.filter((id) => id < message.id).slice(0, 50);
  return (await selectMessages(tx, 'WHERE id IN :ints ORDER BY id DESC', earlier)).find((other) => {
    const { tenant, number, campaign } = tx.session.streams.get(other.stream);
    const isUnderWay =
      other.state === 'queued' ? campaign === 0 && other.sendAtMs <= tx.nowMs : other.state !== 'skipped';
    return tenant === stream.tenant && number === stream.number && isUnderWay;
  });
}
