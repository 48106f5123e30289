import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Daemon, startDaemon, WAYS_IN } from '../harness/fairlane.js';
import type { Report } from '../harness/figures.js';
import { type Counter, checkSentOnce, startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { LARGEST_STORE, STORE_NUMBERS } from '../harness/stores.js';
import { elapsedMs, nowMs, until } from '../harness/time.js';
import { tenantName } from '../harness/traffic.js';
import { prepareReplies, reportWaits, waitsMsDuring } from '../harness/waits.js';

async function timePause({ api }: Daemon, provider: Counter, report: Report): Promise<void> {
  const startMs = nowMs();
  const { id } = await api.pause({ lane: 'bulk' });
  report('a pause: the call', nowMs() - startMs, 'ms');
  await sleep(1000);
  const { lastSendMs } = await provider.call('counts');
  report('a pause: until the last send', Math.max(0, lastSendMs - startMs), 'ms', { atMost: 100 });
  await api.resume(id);
}

/** Of one tenant, with a twentieth of the store. The retry leaves the store as the other scenarios expect it. */
async function timeChanges(fairlane: Daemon, provider: Counter, report: Report): Promise<void> {
  const { api } = fairlane;
  const tenant = tenantName(STORE_NUMBERS - 1);
  const changes = {
    'a dry run': () => api.cancelMessages({ tenant, dryRun: true }),
    'a cancel by filter': () => api.cancelMessages({ tenant }),
    'a retry by filter': () => api.retryMessages({ tenant, state: 'skipped' }),
  };
  for (const [name, change] of Object.entries(changes)) {
    const changing = change();
    const timed = elapsedMs(() => changing);
    // As in `replies`. With many more, they would wait for the number's rate, and not for the store.
    const waitsMs = await waitsMsDuring(Promise.all([changing, sleep(1000)]), { fairlane, provider, perSecond: 20 });
    const [own, { count }] = [labelled(report, name), await changing];
    assert(count > 0, `Nothing matched in ${name}.`);
    own('messages', count, '');
    own('time', await timed, 'ms');
    reportWaits(own, waitsMs, { p99: 50 });
  }
}

export const lists: Scenario = {
  about: 'On a store of 5,000,000 that is sending: reads (the slowest of five tries), changes by filter and a pause',
  async run({ scope, scale, report, storeWith }) {
    const stored = scale(...LARGEST_STORE);
    const tenants = Object.fromEntries(
      Array.from({ length: STORE_NUMBERS }, (_, index) => [
        tenantName(index),
        { events: {}, repliesPerInbound: 1_000_000 },
      ]),
    );
    const setup = { tenants, store: await storeWith(stored), numbers: STORE_NUMBERS, rate: scale(80, 20) };
    for (const [wayIn, start] of WAYS_IN) {
      await scope.within(async (scope) => {
        const provider = await startCounter(scope);
        const fairlane = await start(scope, { ...setup, provider });
        await until('sending to begin', async () => (await provider.call('counts')).requests >= 500);
        const slowestMs = await fairlane.run('timeReads', { stored });
        await fairlane.stop();
        await checkSentOnce(provider);
        for (const [name, ms] of Object.entries(slowestMs)) report(`${wayIn}: ${name}`, ms, 'ms', { atMost: 50 });
      });
    }
    const provider = await startCounter(scope);
    const fairlane = await startDaemon(scope, { ...setup, provider, rate: 80 });
    await prepareReplies({ scale }, fairlane);
    await timeChanges(fairlane, provider, report);
    await timePause(fairlane, provider, report);
    await fairlane.stop();
    await checkSentOnce(provider);
  },
};
