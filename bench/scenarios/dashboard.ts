import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpApi } from '../harness/api.js';
import { startDaemon } from '../harness/fairlane.js';
import { untilStored } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { labelled, type Scenario, type Trial } from '../harness/scenario.js';
import { percentile, perSecond } from '../harness/statistics.js';
import { LARGEST_STORE, STORE_NUMBERS } from '../harness/stores.js';
import { elapsedMs, repeatDuring } from '../harness/time.js';
import { prepareReplies, reportWaits, waitsMsDuring } from '../harness/waits.js';

/** Each second, what the overview asks for, and on top of that a list of messages and a scrape of the metrics. */
function watchDuring(work: Promise<unknown>, api: HttpApi): Promise<void> {
  const look = (): Promise<unknown> =>
    Promise.all([
      api.status({ history: true }),
      api.listCampaigns({ state: 'running' }),
      api.listCampaigns({ state: 'paused' }),
      api.listMessages(),
      api.metrics(),
    ]);
  return repeatDuring(work, () => 1000, look);
}

async function compareReplies({ scope, scale, report, storeWith }: Trial): Promise<void> {
  const store = await storeWith(scale(...LARGEST_STORE));
  const provider = await startCounter(scope, { latencyMs: 100 });
  const fairlane = await startDaemon(scope, { provider, store, numbers: STORE_NUMBERS, rate: 80 });
  await prepareReplies({ scale }, fairlane);
  const [replying, durationMs] = [{ fairlane, provider, perSecond: 25 }, scale(10_000, 1200)];
  const closedMs = await waitsMsDuring(sleep(durationMs), replying);
  const openMs = await waitsMsDuring(watchDuring(sleep(durationMs), fairlane.api), replying);
  await fairlane.stop();
  await checkSentOnce(provider);
  reportWaits(labelled(report, 'closed'), closedMs);
  reportWaits(labelled(report, 'open'), openMs, { p99: 30 });
  report('reply wait p50, open against closed', percentile(openMs, 50) / percentile(closedMs, 50), '×', {
    atMost: 1.2,
  });
}

function throughput({ scope, scale }: Trial, isOpen: boolean): Promise<number> {
  return scope.within(async (scope) => {
    const [provider, count] = [await startCounter(scope), scale(100_000, 2000)];
    const fairlane = await startDaemon(scope, { provider, numbers: 20 });
    const sending = elapsedMs(async () => {
      await fairlane.run('batches', { count, numbers: 20 });
      await untilStored(fairlane, provider, count);
    });
    if (isOpen) await watchDuring(sending, fairlane.api);
    const ms = await sending;
    await checkSentOnce(provider, count);
    return perSecond(count, ms);
  });
}

export const dashboard: Scenario = {
  about: 'What an open dashboard costs: reply waits over 5,000,000 messages, and throughput',
  async run(trial) {
    await trial.scope.within((scope) => compareReplies({ ...trial, scope }));
    const [closed, open] = [await throughput(trial, false), await throughput(trial, true)];
    trial.report('throughput, open against closed', open / closed, '×', { atLeast: 0.95 });
  },
};
