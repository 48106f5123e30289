import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import { speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';

export const idle: Scenario = {
  about: 'CPU with nothing to send, once every number has sent something',
  async run({ scope, scale, report }) {
    const started = [];
    for (const numbers of [20, scale(10_000, 500)]) {
      const provider = await startCounter(scope);
      const fairlane = await startDaemon(scope, { provider, numbers, rate: 80 });
      await fairlane.run('batches', { count: numbers, numbers });
      await fairlane.run('drain');
      await checkSentOnce(provider, numbers);
      started.push({ numbers, fairlane });
    }
    // Connections close and the heap is tidied in the first seconds of quiet.
    await sleep(scale(12_000, 500));

    const seconds = scale(8, 1);
    const measuring = started.map(async ({ numbers, fairlane }) => {
      const { cpuMicrosEach } = await speedOf(fairlane, seconds, () => sleep(seconds * 1000));
      report(`${numbers} tenants: share of a core`, cpuMicrosEach / 10_000, '%', { atMost: 1 });
    });
    await Promise.all(measuring);
  },
};
