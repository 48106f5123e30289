import { startDaemon } from '../harness/fairlane.js';
import { startMock } from '../harness/providers.js';
import { labelled, type Scenario, type Trial } from '../harness/scenario.js';
import { contention, prepareReplies, reportWaits } from '../harness/waits.js';

const CASES = [
  { rate: 80, perSecond: 20, seconds: 15 },
  { rate: 1000, perSecond: 50, seconds: 8 },
];
/** Within both rates. */
const WARM_UP_PER_SECOND = 50;

async function timeReplies({ scope, scale, report: reportAll }: Trial, earlierReplies = 0): Promise<void> {
  for (const { rate, perSecond, seconds } of CASES) {
    const { waitsMs, usedPerSecond, busiestSecond } = await scope.within(async (scope) => {
      const provider = await startMock(scope, { latencyMs: 100 });
      const fairlane = await startDaemon(scope, { provider, numbers: 1, rate });
      if (earlierReplies > 0) {
        await fairlane.run('openConversations');
        await fairlane.run('replies', { perSecond: WARM_UP_PER_SECOND, seconds: earlierReplies / WARM_UP_PER_SECOND });
      }
      await prepareReplies({ scale }, fairlane, scale(30_000, 6000));
      return contention(provider, () => fairlane.run('replies', { perSecond, seconds: scale(seconds, 1) }));
    });
    const report = labelled(reportAll, `rate ${rate}`);
    reportWaits(report, waitsMs, { p50: 2.5, p99: 10 });
    report('rate used', (100 * usedPerSecond) / rate, '%', { atLeast: 92 });
    report('busiest sliding second', busiestSecond, '', { atMost: rate });
  }
}

export const replies: Scenario = {
  about: 'What a reply waits behind a backlog of 30,000, at rates of 80 and 1,000, with 100 ms of provider latency',
  set: 'default',
  run: (trial) => timeReplies(trial),
};

export const warmReplies: Scenario = {
  about: 'The same in a daemon that has sent 2,000 replies, by when V8 has compiled their path',
  run: (trial) => timeReplies(trial, trial.scale(2000, 50)),
};
