import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import { peakResidentMb } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { LARGEST_STORE, STORE_NUMBERS } from '../harness/stores.js';
import { nowMs } from '../harness/time.js';

export const memory: Scenario = {
  about: 'Time to ready, and memory while sending, with 100,000, 1,000,000 and 5,000,000 queued',
  async run({ scope, scale, report: reportAll, storeWith }) {
    const peaksMb: number[] = [];
    for (const queued of [scale(100_000, 5000), scale(1_000_000, 10_000), scale(...LARGEST_STORE)]) {
      const [store, report] = [await storeWith(queued), labelled(reportAll, `${queued.toLocaleString('en')} queued`)];
      await scope.within(async (scope) => {
        const provider = await startCounter(scope, { latencyMs: 100 });
        const launchedMs = nowMs();
        const fairlane = await startDaemon(scope, { provider, store, numbers: STORE_NUMBERS, rate: 80 });
        report('from launch to ready', (nowMs() - launchedMs) / 1000, 's', { atMost: 2 });

        const peakMb = await peakResidentMb(fairlane, sleep(scale(6000, 1500)));
        await fairlane.stop();
        assert((await provider.call('counts')).requests > 0, 'Nothing was sent.');
        await checkSentOnce(provider);
        report('peak resident', peakMb, 'MB', { atMost: 250 });
        peaksMb.push(peakMb);
      });
    }
    const [smallest, , largest] = peaksMb as [number, number, number];
    reportAll('memory, the largest backlog against the smallest', largest / smallest, '×', { atMost: 1.1 });
  },
};
