import { type Fairlane, WAYS_IN } from '../harness/fairlane.js';
import { reportSpeed, speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

const NUMBERS = 20;

export const singles: Scenario = {
  about:
    'Single sends from 64 clients, twice over, while they are sent on at full speed, and at 80 a second on each number',
  async run({ scope, scale, report }) {
    const count = scale(50_000, 1000);
    const timeTwice = async (fairlane: Fairlane, label: string): Promise<void> => {
      for (const [round, name] of ['fresh', 'warm'].entries()) {
        const load = { count, first: round * count, numbers: NUMBERS, clients: 64 };
        const speed = await speedOf(fairlane, count, () => fairlane.run('singles', load));
        reportSpeed(labelled(report, `${label}, ${name}`), 'acknowledged', speed, { atLeast: 8000 });
      }
    };
    for (const [wayIn, start] of WAYS_IN) {
      await scope.within(async (scope) => {
        const provider = await startCounter(scope);
        const fairlane = await start(scope, { provider, numbers: NUMBERS });
        await timeTwice(fairlane, wayIn);
        await fairlane.run('drain');
        await checkSentOnce(provider, 2 * count);
      });
      await scope.within(async (scope) => {
        const fairlane = await start(scope, { provider: await startCounter(scope), numbers: NUMBERS, rate: 80 });
        await timeTwice(fairlane, `${wayIn}, rate 80`);
      });
    }
  },
};
