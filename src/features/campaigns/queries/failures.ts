import type { Campaign } from '../../../core/campaign.js';
import { TEMPLATE_PAUSED } from '../../../core/hold.js';
import type { Message } from '../../../core/message.js';
import type { Channel, Outcome, Receipt } from '../../../core/outcome.js';
import { contentOf, templateIn } from '../../../dispatch/queries/admission/gate.js';
import type { Transaction } from '../../../store/transaction.js';

/** A campaign pauses when this many rows in a row are rejected for the same fault of their content. */
const SAME_FAULTS_TO_PAUSE = 5;

/** On each channel, the rejection that keeps coming. */
type Streak = Partial<Record<Channel, { reason: string; length: number }>>;

/** By campaign. */
class Streaks extends Map<number, Streak> {}

/** One transaction's changes. They count only once it is committed, since after a rollback it is run again. */
class StreakChanges extends Streaks {
  async write({ session, afterCommit }: Transaction): Promise<void> {
    const streaks = session.memory(Streaks);
    afterCommit.push(() => {
      for (const [id, streak] of this) {
        if (streak.reply || streak.webhook) streaks.set(id, streak);
        else streaks.delete(id);
      }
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
  const changes = tx.collector(StreakChanges);
  const streak = changes.get(campaign.id) ?? tx.session.memory(Streaks).get(campaign.id);
  if (result.kind === 'accepted' || result.kind === 'delivered' || result.kind === 'read') {
    if (streak?.[channel]) changes.set(campaign.id, { ...streak, [channel]: undefined });
    return undefined;
  }
  if (campaign.pause) return undefined;
  if (result.kind === 'held' && result.cause === TEMPLATE_PAUSED) {
    return { cause: result.cause, ...result.error, template: templateIn(contentOf(message, campaign)) };
  }
  if (result.kind !== 'rejected' || result.blame === 'recipient') return undefined;
  const earlier = streak?.[channel];
  const length = earlier?.reason === result.reason ? earlier.length + 1 : 1;
  const pauses = result.blame === 'template' || length >= SAME_FAULTS_TO_PAUSE;
  changes.set(campaign.id, pauses ? {} : { ...streak, [channel]: { reason: result.reason, length } });
  return pauses ? { cause: result.reason, ...result.error } : undefined;
}
