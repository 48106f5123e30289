import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { startDaemon } from '../harness/fairlane.js';
import { checkWebhooksAnswered, postWebhooksTo, startMock } from '../harness/providers.js';
import { startReceiver, tenantsPostingTo } from '../harness/receiver.js';
import { writeCsv } from '../harness/recipient-files.js';
import type { Scenario } from '../harness/scenario.js';
import { median } from '../harness/statistics.js';
import { nowMs, repeatDuring } from '../harness/time.js';
import { customer, phoneNumberId } from '../harness/traffic.js';
import { reportWaits, waitsMsDuring } from '../harness/waits.js';

const SAMPLES = 200;

/** The median of each quarter. The first is for filling up to what retention keeps. */
function quarters(samples: number[]): number[] {
  const length = samples.length / 4;
  return [0, 1, 2, 3].map((index) => median(samples.slice(index * length, (index + 1) * length)));
}

export const soak: Scenario = {
  about:
    'Campaigns, replies, statuses, inbound messages, events, usage and retention for 20 minutes: memory and the store must level off',
  set: 'long',
  async run({ scope, scale, report, minutes }) {
    const [durationMs, rows] = [scale(minutes * 60_000, 6000), scale(5000, 500)];
    const [provider, store] = [await startMock(scope, { latencyMs: 100 }), join(scope.folder(), 'fairlane.db')];
    const retention = `${Math.ceil(durationMs / 10_000)}s`;
    const receiver = await startReceiver(scope);
    const tenants = tenantsPostingTo(receiver.url, 1);
    const fairlane = await startDaemon(scope, { provider, store, numbers: 1, rate: 500, retention, tenants });
    await postWebhooksTo(provider, fairlane.url);
    await fairlane.run('openConversations');

    const done = { rows: 0, inbound: 0 };
    const sendCampaigns = async (): Promise<void> => {
      for (const endMs = nowMs() + durationMs; nowMs() < endMs; done.rows += rows) {
        await scope.within((scope) => fairlane.run('sendCampaign', { file: writeCsv(scope, rows, done.rows), rows }));
      }
    };
    const writeIn = (): Promise<number> =>
      provider.call('customerWrites', { phoneNumberId: phoneNumberId(0), from: customer(done.inbound++).slice(1) });
    const samplesMb = { 'resident memory': [] as number[], 'the store': [] as number[] };
    const sample = async (): Promise<void> => {
      samplesMb['resident memory'].push((await fairlane.usage()).residentMb);
      samplesMb['the store'].push(statSync(store).size / 1e6);
    };
    const work = sendCampaigns();
    const [waitsMs] = await Promise.all([
      waitsMsDuring(work, { fairlane, provider, perSecond: 10 }),
      repeatDuring(work, () => 200, writeIn),
      repeatDuring(work, () => 1000, fairlane.api.usage),
      repeatDuring(work, () => durationMs / SAMPLES, sample),
    ]);

    for (const [name, samples] of Object.entries(samplesMb)) {
      const levelsMb = quarters(samples) as [number, number, number, number];
      for (const [index, levelMb] of levelsMb.entries()) report(`${name}: quarter ${index + 1}`, levelMb, 'MB');
      report(`${name}: the last quarter against the second`, levelsMb[3] / levelsMb[1], '×', { atMost: 1.1 });
    }
    reportWaits(report, waitsMs, { p99: 50 });
    report('campaign rows sent', done.rows, '');
    await checkWebhooksAnswered(provider, done.inbound);
    const { requests } = await provider.call('counts');
    assert.equal(requests, done.rows + waitsMs.length, `The provider saw ${requests} requests.`);
    await receiver.untilEventsOf(requests, done.inbound);
    const priced = (await fairlane.api.usage()).data.reduce((sum, { messages }) => sum + messages, 0);
    assert.equal(priced, requests, `Usage counts ${priced} of ${requests} messages.`);
  },
};
