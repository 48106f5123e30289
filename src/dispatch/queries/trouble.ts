import { isOutdated } from '../../core/hold.js';
import { lastAttemptMs, type Message } from '../../core/message.js';
import type { Outcome, Receipt } from '../../core/outcome.js';
import type { StreamKey } from '../../core/scheduler/parts.js';
import type { Transaction } from '../../store/transaction.js';

/** By number, when the latest attempt began that this node has seen delivered. Text often goes when no template does. */
class Delivered {
  readonly freeForm = new Map<string, number>();
  readonly templates = new Map<string, number>();
}

/** The scheduler reads HTTP replies itself, but only the store sees a webhook. */
export function notifyOwner(tx: Transaction, message: Message, stream: StreamKey, outcome: Outcome | Receipt): void {
  const { number, lane } = stream;
  const isFreeForm = message.template === undefined && message.laneReason !== 'campaign';
  const delivered = tx.session.memory(Delivered)[isFreeForm ? 'freeForm' : 'templates'];
  const deliveredMs = delivered.get(number) ?? 0;
  const startedAtMs = lastAttemptMs(message);
  // The provider may leave out `delivered` when `read` follows at once.
  if (outcome.kind === 'delivered' || outcome.kind === 'read') {
    delivered.set(number, Math.max(deliveredMs, startedAtMs));
    const wasProbe = message.history.attempts.at(-1)?.why === 'probe';
    if (wasProbe) tx.announce({ kind: 'probeDelivered', number, lane, ageMs: tx.nowMs - startedAtMs });
  } else if (
    (outcome.kind === 'throttled' || outcome.kind === 'held') &&
    !isOutdated(outcome, message, deliveredMs, tx.nowMs)
  )
    tx.announce({ kind: 'trouble', number, lane, outcome, ageMs: tx.nowMs - startedAtMs });
}
