import { WAYS_IN } from '../harness/fairlane.js';
import { reportSpeed, speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

export const singles: Scenario = {
  about: 'Single sends from 64 clients, while they are sent on at full speed, and at 80 a second on each number',
  async run({ scope, scale, report }) {
    const load = { count: scale(50_000, 1000), numbers: 20, clients: 64 };
    for (const [wayIn, start] of WAYS_IN) {
      await scope.within(async (scope) => {
        const provider = await startCounter(scope);
        const fairlane = await start(scope, { provider, numbers: load.numbers });
        const speed = await speedOf(fairlane, load.count, () => fairlane.run('singles', load));
        await fairlane.run('drain');
        await checkSentOnce(provider, load.count);
        reportSpeed(labelled(report, wayIn), 'acknowledged', speed, { atLeast: 8000 });
      });
      await scope.within(async (scope) => {
        const fairlane = await start(scope, { provider: await startCounter(scope), numbers: load.numbers, rate: 80 });
        const speed = await speedOf(fairlane, load.count, () => fairlane.run('singles', load));
        reportSpeed(labelled(report, `${wayIn}, rate 80`), 'acknowledged', speed, { atLeast: 8000 });
      });
    }
  },
};
