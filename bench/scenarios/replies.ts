import assert from 'node:assert/strict';
import { prepareReplies } from '../harness/backlog.js';
import { startDaemon } from '../harness/fairlane.js';
import { startMock } from '../harness/providers.js';
import { reportWaits, waitsMsOf } from '../harness/replies.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { perSecond } from '../harness/statistics.js';
import { phoneNumberId } from '../harness/traffic.js';

const CASES = [
  { rate: 80, repliesPerSecond: 20, seconds: 15 },
  { rate: 1000, repliesPerSecond: 50, seconds: 8 },
];

export const replies: Scenario = {
  about: 'What a reply waits behind a backlog of 30,000, at rates of 80 and 1,000, with 100 ms of provider latency',
  set: 'default',
  async run({ scope, scale, report: reportAll }) {
    for (const { rate, repliesPerSecond, seconds } of CASES) {
      await scope.within(async (scope) => {
        const report = labelled(reportAll, `rate ${rate}`);
        const provider = await startMock(scope, { latencyMs: 100 });
        const fairlane = await startDaemon(scope, { provider, numbers: 1, rate });
        const backlog = scale(30_000, 5000);
        await prepareReplies({ scale }, fairlane, backlog);

        const before = await provider.call('counts');
        const departures = await fairlane.run('replies', { perSecond: repliesPerSecond, seconds: scale(seconds, 1) });
        const after = await provider.call('counts');
        assert(after.refused === 0 && after.accepted < backlog, 'The provider refused some, or the backlog ran out.');

        reportWaits(report, await waitsMsOf(departures, provider), { p50: 3, p99: 30 });
        const used = perSecond(after.accepted - before.accepted, after.atMs - before.atMs);
        report('rate used', (100 * used) / rate, '%', { atLeast: 92 });
        report('busiest sliding second', await provider.call('busiestSecond', phoneNumberId(0)), '', { atMost: rate });
      });
    }
  },
};
