import { NEVER_MS } from '../../../core/message.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { firstInLines } from '../../../store/messages/rows.js';
import { lineOf } from '../../../store/messages/unwritten-lines.js';
import type { Candidate, OpenGate } from './gate.js';

/**
 * Loose messages of one stream and contact go one at a time. The first to be chosen holds their line, through any
 * retries, until it is no longer open. The others queue up in the store, where they cost no memory and no turns.
 */
export const conversationOrder: OpenGate = async (tx, candidates) => {
  // A line may have begun under any of the person's names, before we knew the others.
  const linesOf = new Map<Candidate, string[]>();
  const [wanted, contested] = [new Set<string>(), new Set<string>()];
  for (const candidate of candidates) {
    if (candidate.campaign || candidate.message.line !== null) continue;
    const lines = candidate.aliases.map((alias) => lineOf(candidate.stream.id, alias));
    linesOf.set(candidate, lines);
    for (const line of lines) (wanted.has(line) ? contested : wanted).add(line);
  }
  if (wanted.size === 0) return undefined;

  const { unwrittenLines } = tx.session;
  // Locked first, so that a holder which is put back meanwhile is found under its written line.
  const holders = await MessageSet.byIds(tx, unwrittenLines.holdersOf([...wanted]));
  const taken = new Set((await firstInLines(tx, [...wanted])).keys());
  for (const holder of holders.all()) {
    if (holder.state !== 'sending' || holder.line !== null || holder.contact === '') continue;
    const line = lineOf(holder.stream, holder.contact);
    holders.put({ ...holder, line });
    taken.add(line);
  }

  return {
    check(candidate) {
      const lines = linesOf.get(candidate);
      if (!lines) return undefined;
      const line = lines.find((each) => taken.has(each)) ?? (lines[0] as string);
      const isBehind = taken.has(line);
      if (contested.has(line)) taken.add(line);
      candidate.message = { ...candidate.message, line, place: isBehind ? Math.max(1, candidate.message.sendAtMs) : 0 };
      return isBehind ? { kind: 'postpone', reason: 'conversation', untilMs: NEVER_MS } : undefined;
    },
    admit(candidate) {
      const { message } = candidate;
      if (!linesOf.has(candidate) || contested.has(message.line as string) || message.history.attempts.length > 0)
        return;
      unwrittenLines.hold(message);
      candidate.message = { ...message, line: null };
    },
    save: () => holders.save(),
  };
};
