import { WAYS_IN } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

export const keyedBatches: Scenario = {
  about: 'Batches with an idempotency key and metadata on each message, beside batches without',
  async run({ scope, scale, report }) {
    const count = scale(100_000, 2000);
    for (const [wayIn, start] of WAYS_IN) {
      const speedOf = (keyed: boolean) =>
        scope.within(async (scope) =>
          batchSpeed(scope, start, { provider: await startCounter(scope), numbers: 20, count, keyed }),
        );
      const [plain, keyed] = [await speedOf(false), await speedOf(true)];
      const own = labelled(report, wayIn);
      reportSpeed(labelled(own, 'without'), 'messages', plain);
      reportSpeed(labelled(own, 'with'), 'messages', keyed);
      own('slower by', 100 * (1 - keyed.perSecond / plain.perSecond), '%', { atMost: 15 });
    }
  },
};
