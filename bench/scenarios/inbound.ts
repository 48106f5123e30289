import { setTimeout as sleep } from 'node:timers/promises';
import { type Daemon, startDaemon } from '../harness/fairlane.js';
import { startCounter } from '../harness/providers.js';
import { tenantsPostingTo } from '../harness/receiver.js';
import { launch } from '../harness/remote.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { percentile, perSecond } from '../harness/statistics.js';
import { nowMs, until } from '../harness/time.js';
import { customer, phoneNumberId, sendBatches } from '../harness/traffic.js';
import { waitsMsOf } from '../harness/waits.js';
import { inboundWebhook, signed } from '../harness/webhooks.js';
import type { BotProgram } from '../programs/bot.js';

const CASES = [
  { label: 'one event a POST', batch: undefined, backlog: 0 },
  { label: 'behind a backlog', batch: undefined, backlog: 100_000 },
  { label: 'batch 100', batch: 100, backlog: 0 },
];

export const inbound: Scenario = {
  about:
    'Customers write during a campaign at 1,000 a second with three statuses each; the tenant’s server takes 100 ms',
  async run({ scope, scale, report: reportAll }) {
    for (const { label, batch, backlog } of CASES) {
      await scope.within(async (scope) => {
        const report = labelled(reportAll, label);
        const provider = await startCounter(scope, { latencyMs: 100 });
        const bot = launch<BotProgram>(scope, new URL('../programs/bot.js', import.meta.url));
        const tenants = tenantsPostingTo(await bot.call('listen', 100), 1, batch);
        // Customers' messages and the replies take 100 a second of this rate.
        const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: scale(1220, 300), tenants });
        await bot.call('answerThrough', fairlane.url);
        await fillBacklog(fairlane, scale(backlog * 1.1, backlog / 50));
        await provider.call('postStatusesTo', fairlane.url);
        await fairlane.run('batches', { count: scale(16_000, 1000), numbers: 1 });
        await customersWrite(fairlane, 0, scale(150, 20));

        const before = { sends: await provider.call('counts'), bot: await bot.call('counts') };
        const departures = await customersWrite(fairlane, 1000, scale(400, 40));
        const after = { sends: await provider.call('counts'), bot: await bot.call('counts') };
        const { backlog: waiting, oldestMs } = await destinationOf(fairlane);
        const arrivalsMs = await waitsMsOf(departures, { baseUrl: '', replyArrivals: () => bot.call('replyArrivals') });
        const roundTripsMs = await waitsMsOf(departures, provider);

        const sends = after.sends.requests - before.sends.requests;
        report('sends', perSecond(sends, after.sends.lastSendMs - before.sends.lastSendMs), '/s', { atLeast: 1000 });
        report('events', perSecond(after.bot.events - before.bot.events, after.bot.atMs - before.bot.atMs), '/s');
        report('backlog at the end', waiting, '', backlog > 0 ? { atLeast: backlog } : undefined);
        if (batch) report('age of the backlog', oldestMs, 'ms', { atMost: 1000 });
        report('to the tenant p50', percentile(arrivalsMs, 50), 'ms');
        report('to the tenant p99', percentile(arrivalsMs, 99), 'ms', { atMost: 50 });
        report('round trip p50', percentile(roundTripsMs, 50), 'ms', { atMost: 15 });
        report('round trip p99', percentile(roundTripsMs, 99), 'ms');
        await provider.signal('SIGKILL');
      });
    }
  },
};

async function destinationOf({ api }: Daemon): Promise<{ backlog: number; oldestMs: number }> {
  return (await api.status()).destinations[0] ?? { backlog: 0, oldestMs: 0 };
}

/** With messages that expire unsent, each of which is an event. */
async function fillBacklog(fairlane: Daemon, events: number): Promise<void> {
  for (let first = 1e6; (await destinationOf(fairlane)).backlog < events; first += events) {
    await sendBatches({ count: Math.ceil(events / 4), numbers: 1, first }, (batch) =>
      fairlane.api.sendBatch(batch.map((message) => ({ ...message, ttl: '1ms' }))),
    );
    await until('them to expire', async () => (await fairlane.api.listMessages({ state: 'queued' })).data.length === 0);
  }
}

/** About 50 a second, each without waiting for the one before. Returns when each was posted, by its index. */
async function customersWrite({ api }: Daemon, first: number, count: number): Promise<Map<number, number>> {
  const departures = new Map<number, number>();
  const posts: Promise<void>[] = [];
  for (let index = first; index < first + count; index++) {
    await sleep(Math.random() * 40);
    const webhook = signed(inboundWebhook(phoneNumberId(0), customer(index), index));
    departures.set(index, nowMs());
    posts.push(api.receiveWebhook(webhook));
  }
  await Promise.all(posts);
  return departures;
}
