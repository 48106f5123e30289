import { FACES } from '../harness/fairlane.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { LARGEST_STORE, STORE_NUMBERS } from '../harness/stores.js';
import { until } from '../harness/time.js';

export const lists: Scenario = {
  about: 'Lists and status on a store of 5,000,000 messages that is sending: the slowest of five tries',
  async run({ scope, scale, report, storeWith }) {
    const stored = scale(...LARGEST_STORE);
    const store = await storeWith(stored);
    for (const [face, start] of FACES) {
      await scope.within(async (scope) => {
        const provider = await startCounter(scope);
        const fairlane = await start(scope, { provider, store, numbers: STORE_NUMBERS, rate: 80 });
        await until('sending to begin', async () => (await provider.call('counts')).requests >= 500);
        const slowestMs = await fairlane.run('timeReads', { stored });
        await fairlane.stop();
        await checkSentOnce(provider);
        for (const [name, ms] of Object.entries(slowestMs)) report(`${face}: ${name}`, ms, 'ms', { atMost: 50 });
      });
    }
  },
};
