import type { Campaign } from '../../../core/campaign.js';
import { TEMPLATE_PAUSED } from '../../../core/hold.js';
import type { Message } from '../../../core/message.js';
import type { Channel, Outcome, Receipt } from '../../../core/outcome.js';
import { contentOf, templateIn } from '../../../dispatch/queries/admission/gate.js';
import type { Transaction } from '../../../store/transaction.js';

/** A campaign pauses when this many rows in a row are rejected for the same fault of their content. */
const SAME_FAULTS_TO_PAUSE = 5;

type Streak = { reason: string; length: number };

/** For each campaign and channel, the rejection that keeps coming. */
class Streaks extends Map<string, Streak | undefined> {}

/** One transaction's changes. They count only once it is committed, since after a rollback it is run again. */
class StreakChanges extends Streaks {
  async write({ session, afterCommit }: Transaction): Promise<void> {
    const streaks = session.memory(Streaks);
    afterCommit.push(() => {
      for (const [key, streak] of this) streak ? streaks.set(key, streak) : streaks.delete(key);
    });
  }
}

/** A fault that is the campaign's, and not the row's, pauses the campaign and keeps the row for when it is mended. */
export function keepingTheRow(result: Outcome | Receipt, campaign: Campaign): Outcome | Receipt {
  if (result.kind !== 'rejected' || (result.blame !== 'template' && result.reason !== campaign.pause?.cause))
    return result;
  return { kind: 'held', scope: 'template', cause: result.reason, error: result.error };
}

export function pauseFor(
  tx: Transaction,
  message: Message,
  campaign: Campaign,
  result: Outcome | Receipt,
  channel: Channel,
): Campaign['pause'] {
  const [streaks, changes] = [tx.session.memory(Streaks), tx.collector(StreakChanges)];
  if (result.kind === 'accepted' || result.kind === 'delivered' || result.kind === 'read') {
    if (streaks.size + changes.size > 0) changes.set(`${campaign.id} ${channel}`, undefined);
    return undefined;
  }
  if (campaign.pause) return undefined;
  if (result.kind === 'held' && result.cause === TEMPLATE_PAUSED) {
    return { cause: result.cause, ...result.error, template: templateIn(contentOf(message, campaign)) };
  }
  if (result.kind !== 'rejected' || result.blame === 'recipient') return undefined;
  const key = `${campaign.id} ${channel}`;
  const streak = (changes.has(key) ? changes : streaks).get(key);
  const length = streak?.reason === result.reason ? streak.length + 1 : 1;
  const pauses = result.blame === 'template' || length >= SAME_FAULTS_TO_PAUSE;
  changes.set(key, pauses ? undefined : { reason: result.reason, length });
  return pauses ? { cause: result.reason, ...result.error } : undefined;
}
