import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import { startMock } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { perSecond } from '../harness/statistics.js';

export const throttle: Scenario = {
  about: 'A number configured at 80 a second against a provider that allows 20, from the tenth second on',
  async run({ scope, scale, report }) {
    const provider = await startMock(scope, { rate: 20, latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 80 });
    await fairlane.run('batches', { count: 2000, numbers: 1 });
    await sleep(scale(10_000, 2000));

    const before = await provider.call('counts');
    await sleep(scale(15_000, 1000));
    const after = await provider.call('counts');
    const gain = (name: keyof typeof after): number => after[name] - before[name];
    await fairlane.run('checkNone', ['failed', 'skipped', 'unknown']);
    report('accepted', perSecond(gain('accepted'), gain('atMs')), '/s', { atLeast: 16 });
    report('requests throttled', (100 * gain('throttled')) / gain('requests'), '%', { atMost: 5 });
  },
};
