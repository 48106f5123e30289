import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import type { Target } from '../harness/figures.js';
import { speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { median } from '../harness/statistics.js';

const PERIODS = 9;

export const idle: Scenario = {
  about: 'CPU with nothing to send: while each number is read from the provider after the start, and afterwards',
  set: 'long',
  async run({ scope, scale, report }) {
    const seconds = scale(10, 0.2);
    const measuring = [20, scale(10_000, 100)].map(async (numbers) => {
      const provider = await startCounter(scope);
      const fairlane = await startDaemon(scope, { provider, numbers, rate: 80 });
      // V8 tidies its heap once, some time into a quiet spell. The median leaves that out, and the highest shows it.
      const measure = async (when: string, target?: Target): Promise<void> => {
        const percents: number[] = [];
        while (percents.length < PERIODS)
          percents.push((await speedOf(fairlane, seconds, () => sleep(seconds * 1000))).cpuMicrosEach / 10_000);
        report(`${numbers} tenants, ${when}: share of a core, median`, median(percents), '%', target);
        report(`${numbers} tenants, ${when}: share of a core, highest`, Math.max(...percents), '%');
      };
      await fairlane.run('batches', { count: numbers, numbers });
      await fairlane.run('drain');
      await checkSentOnce(provider, numbers);
      await measure('at first');
      while ((await provider.call('counts')).lookUps < numbers) await sleep(1000);
      await measure('all read', { atMost: 1 });
    });
    await Promise.all(measuring);
  },
};
