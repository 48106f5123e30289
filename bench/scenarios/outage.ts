import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import { startMock } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { elapsedMs } from '../harness/time.js';
import { waitsMsOf } from '../harness/waits.js';

export const outage: Scenario = {
  about: 'The provider is down for five minutes of real time, and no message fails',
  set: 'long',
  async run({ scope, scale, report }) {
    const count = 1000;
    const provider = await startMock(scope, { latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 1000 });
    await fairlane.run('openConversations');
    await provider.call('goDown');
    await fairlane.run('batches', { count, numbers: 1 });
    const departures = await fairlane.run('replies', { perSecond: 50, seconds: 1 });
    await sleep(scale(300_000, 1000));

    await provider.call('comeBack');
    report('from its return to the last result', (await elapsedMs(() => fairlane.run('drain'))) / 1000, 's');
    await waitsMsOf(departures, provider);
    await fairlane.run('checkNone', ['failed', 'skipped', 'unknown']);
    const { accepted } = await provider.call('counts');
    assert.equal(accepted, count + departures.size, `The provider accepted ${accepted}.`);
  },
};
