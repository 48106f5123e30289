import { FACES } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

export const throughput: Scenario = {
  about: '100,000 messages from enqueue to stored result, with rates and latency out of the way',
  set: 'default',
  async run({ scope, scale, report }) {
    const count = scale(100_000, 2000);
    for (const [face, start] of FACES) {
      const speed = await scope.within(async (scope) =>
        batchSpeed(scope, start, { provider: await startCounter(scope), numbers: 20, count }),
      );
      reportSpeed(labelled(report, `${face}, batches`), 'messages', speed, { atLeast: 12_000 });
    }
  },
};
