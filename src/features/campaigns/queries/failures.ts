import type { Campaign } from '../../../core/campaign.js';
import { TEMPLATE_PAUSED } from '../../../core/hold.js';
import type { Message } from '../../../core/message.js';
import type { Channel, Outcome, Receipt } from '../../../core/outcome.js';
import { contentOf, templateIn } from '../../../dispatch/queries/admission/gate.js';
import type { Transaction } from '../../../store/transaction.js';
import { Streaks } from './records.js';

/** A campaign pauses when this many rows in a row are rejected for the same fault of their content. */
const SAME_FAULTS_TO_PAUSE = 5;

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
  const streaks = tx.session.memory(Streaks);
  const key = `${campaign.id} ${channel}`;
  if (result.kind === 'accepted' || result.kind === 'delivered' || result.kind === 'read')
    return void streaks.delete(key);
  if (campaign.pause) return undefined;
  if (result.kind === 'held' && result.cause === TEMPLATE_PAUSED) {
    return { cause: result.cause, ...result.error, template: templateIn(contentOf(message, campaign)) };
  }
  if (result.kind !== 'rejected' || result.blame === 'recipient') return undefined;
  const streak = streaks.get(key);
  const length = streak?.reason === result.reason ? streak.length + 1 : 1;
  streaks.set(key, { reason: result.reason, length });
  return result.blame === 'template' || length >= SAME_FAULTS_TO_PAUSE
    ? { cause: result.reason, ...result.error }
    : undefined;
}
