import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import { speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';

export const idle: Scenario = {
  about: 'CPU with nothing to send: while each number is read from the provider after the start, and afterwards',
  set: 'long',
  async run({ scope, scale, report }) {
    const seconds = scale(20, 1);
    const measuring = [20, scale(10_000, 100)].map(async (numbers) => {
      const provider = await startCounter(scope);
      const fairlane = await startDaemon(scope, { provider, numbers, rate: 80 });
      const percentOfCore = async (): Promise<number> => {
        // Connections close and the heap is tidied in the first seconds of quiet.
        await sleep(scale(12_000, 500));
        return (await speedOf(fairlane, seconds, () => sleep(seconds * 1000))).cpuMicrosEach / 10_000;
      };
      await fairlane.run('batches', { count: numbers, numbers });
      await fairlane.run('drain');
      await checkSentOnce(provider, numbers);
      report(`${numbers} tenants: share of a core at first`, await percentOfCore(), '%');
      while ((await provider.call('counts')).lookUps < numbers) await sleep(1000);
      report(`${numbers} tenants: share of a core once all are read`, await percentOfCore(), '%', { atMost: 1 });
    });
    await Promise.all(measuring);
  },
};
