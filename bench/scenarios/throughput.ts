import { WAYS_IN } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed, speedOf, untilStored } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { writeCsv } from '../harness/recipient-files.js';
import { labelled, type Scenario } from '../harness/scenario.js';

const TARGET = { atLeast: 12_000 };

export const throughput: Scenario = {
  about: '100,000 messages from enqueue to stored result, with rates and latency out of the way',
  set: 'default',
  async run({ scope, scale, report }) {
    const count = scale(100_000, 2000);
    for (const [wayIn, start] of WAYS_IN) {
      const speed = await scope.within(async (scope) =>
        batchSpeed(scope, start, { provider: await startCounter(scope), numbers: 20, count }),
      );
      reportSpeed(labelled(report, `${wayIn}, batches`), 'messages', speed, TARGET);
    }
    const file = writeCsv(scope, count);
    for (const [wayIn, start] of WAYS_IN) {
      await scope.within(async (scope) => {
        const provider = await startCounter(scope);
        const fairlane = await start(scope, { provider, numbers: 1 });
        const speed = await speedOf(fairlane, count, async () => {
          await fairlane.run('launchCampaign', { file, rows: count });
          await untilStored(fairlane, provider, count);
        });
        await fairlane.run('checkNone', ['failed', 'skipped', 'unknown']);
        await checkSentOnce(provider, count);
        reportSpeed(labelled(report, `${wayIn}, a campaign with its upload`), 'messages', speed, TARGET);
      });
    }
  },
};
