import { FACES } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

// The default reserves are 15 % of the slots. The rest could carry no more than 8,700 a second at this latency.
const LANES = { critical: { reservedSlots: '1%' }, interactive: { reservedSlots: '1%' } };

export const latency: Scenario = {
  about: 'Throughput with 200 ms of provider latency and 2,048 slots, 2 % of them reserved',
  async run({ scope, scale, report }) {
    for (const [face, start] of FACES) {
      const speed = await scope.within(async (scope) => {
        const provider = await startCounter(scope, { latencyMs: 200 });
        const count = scale(100_000, 1000);
        return batchSpeed(scope, start, { provider, numbers: 20, slots: 2048, lanes: LANES, count });
      });
      reportSpeed(labelled(report, face), 'messages', speed, { atLeast: 9000 });
    }
  },
};
