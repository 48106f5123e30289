import { skip } from '../../core/transitions.js';
import { sweepCampaigns } from '../../features/campaigns/queries/sweep.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { mayHaveExpired, resetDeadlines } from '../../store/messages/queue.js';
import { procedure } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';
import { dropLapsedPairLimits } from './admission/pair-limit.js';
import { sweepFlights } from './record.js';
import { dropStaleStatuses } from './statuses.js';

/** About 5 ms of work. */
const CHUNK = 200;

/** Each does one chunk of its work, and says whether it has more. */
const STEPS = [expire, sweepCampaigns, sweepFlights, dropLapsedPairLimits, dropStaleStatuses];

class NextStep {
  index = 0;
}

/** Does one chunk of what time has made due, and says whether to call again at once. */
export const sweep = procedure(
  async (tx): Promise<boolean> => {
    // Each run goes on from the step after the last, so that one which is busy or failing holds up no other.
    const next = tx.session.memory(NextStep);
    for (const _ of STEPS) if (await STEPS[next.index++ % STEPS.length]?.(tx)) return true;
    return false;
  },
  { background: true },
);

async function expire(tx: Transaction): Promise<boolean> {
  const messages = await MessageSet.byIds(tx, await mayHaveExpired(tx.db, tx.nowMs, CHUNK));
  await messages.apply((each) => ((each.expiresAtMs ?? Infinity) <= tx.nowMs ? skip(each, 'expired', tx.nowMs) : each));
  await resetDeadlines(
    tx.db,
    messages.all().filter(({ state }) => state === 'queued'),
  );
  return messages.size > 0;
}
