import { WAYS_IN } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { type Counter, startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { perSecond } from '../harness/statistics.js';
import { nowMs, until } from '../harness/time.js';

// The default reserves are 15 % of the slots. The rest could carry no more than 8,700 a second at this latency.
const LANES = { critical: { reservedSlots: '1%' }, interactive: { reservedSlots: '1%' } };

/** Leaves out the start, in which 2,000 connections are opened. */
async function steadySpeed(provider: Counter, count: number): Promise<number> {
  const reach = async (requests: number): Promise<[seen: number, atMs: number]> => {
    let seen = 0;
    await until(`${requests} requests`, async () => {
      seen = (await provider.call('counts')).requests;
      return seen >= requests;
    });
    return [seen, nowMs()];
  };
  const [[seen, fromMs], [, untilMs]] = [await reach(count / 5), await reach(count)];
  return perSecond(count - seen, untilMs - fromMs);
}

export const latency: Scenario = {
  about: 'Throughput with 200 ms of provider latency and 2,048 slots, 2 % of them reserved',
  async run({ scope, scale, report }) {
    for (const [wayIn, start] of WAYS_IN) {
      const [speed, steady] = await scope.within(async (scope) => {
        const provider = await startCounter(scope, { latencyMs: 200 });
        const count = scale(100_000, 1000);
        const work = batchSpeed(scope, start, { provider, numbers: 20, slots: 2048, lanes: LANES, count });
        return Promise.all([work, steadySpeed(provider, count)]);
      });
      reportSpeed(labelled(report, wayIn), 'messages', speed, { atLeast: 9000 });
      report(`${wayIn}: after the first fifth`, steady, '/s');
    }
  },
};
