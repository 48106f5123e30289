import { isOutdated } from '../../core/hold.js';
import type { Message } from '../../core/message.js';
import { isReceipt, type Outcome, type Receipt } from '../../core/outcome.js';
import type { StreamKey } from '../../core/scheduler/parts.js';
import type { Transaction } from '../../store/transaction.js';

/** By number, when the latest attempt began that this node has seen delivered. Replies often go when nothing else does. */
class Delivered {
  readonly replies = new Map<string, number>();
  readonly outreach = new Map<string, number>();
}

/** The scheduler reads HTTP replies itself, but only the store sees a webhook. */
export function notifyOwner(tx: Transaction, message: Message, stream: StreamKey, outcome: Outcome | Receipt): void {
  if (outcome.kind !== 'delivered' && outcome.kind !== 'throttled' && outcome.kind !== 'held') return;
  const { number, lane } = stream;
  const delivered = tx.session.memory(Delivered)[lane === 'interactive' ? 'replies' : 'outreach'];
  const deliveredMs = delivered.get(number) ?? 0;
  const startedAtMs = message.history.attempts.at(-1)?.startedAtMs ?? tx.nowMs;
  if (isReceipt(outcome)) delivered.set(number, Math.max(deliveredMs, startedAtMs));
  else if (!isOutdated(outcome, startedAtMs, deliveredMs, tx.nowMs))
    tx.announce({ kind: 'trouble', number, lane, outcome, ageMs: tx.nowMs - startedAtMs });
}
