import type { Block } from '../core/campaign.js';
import { ACCOUNT_THROTTLED } from '../core/hold.js';
import type { NumberScheduler } from '../core/scheduler/number-scheduler.js';
import { slotLimits } from '../core/scheduler/slots.js';
import type { Lane } from '../core/words.js';
import type { Engine } from '../service/engine.js';

/** What a message that is due would wait for on one of this node's numbers, whether or not the scheduler has seen it. */
export function obstacleAt(
  { dispatcher, clock, settings }: Engine,
  number: NumberScheduler,
  lane: Lane,
): Block | undefined {
  const { scheduler } = dispatcher;
  const nowMs = clock.elapsedMs();
  const [held] = number.holdsOn(lane);
  if (held && held.hold.cause !== ACCOUNT_THROTTLED) return { reason: 'held' };
  if (held) {
    const leftMs = held.probeAtMs - nowMs;
    return {
      reason: 'account_rate',
      untilMs: leftMs > 0 && leftMs < Infinity ? clock.nowMs() + Math.ceil(leftMs) : undefined,
    };
  }
  if (!scheduler.slots.hasRoom(lane, slotLimits(scheduler.slotCount, settings.lanes))) return { reason: 'slots' };
  if (number.waiting[lane].size > 0 && number.blockedBy[lane] !== 'turn') return { reason: number.blockedBy[lane] };
  const readyAtMs = number.tokens.readyAtMs(lane !== 'bulk', nowMs);
  // Without a time, the number has yet to ask its limiter, which answers at once.
  return readyAtMs > nowMs && readyAtMs < Infinity ? { reason: 'number_rate' } : undefined;
}
