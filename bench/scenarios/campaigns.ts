import assert from 'node:assert/strict';
import { ADMIN_KEY } from '../harness/config.js';
import type { Daemon } from '../harness/fairlane.js';
import { startDaemon } from '../harness/fairlane.js';
import { peakResidentMb } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { writeCsv } from '../harness/recipient-files.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { elapsedMs } from '../harness/time.js';
import { numberName, template, tenantName } from '../harness/traffic.js';
import { prepareReplies, reportWaits, waitsMsDuring } from '../harness/waits.js';

async function call({ url }: Daemon, method: string, path: string): Promise<Record<string, unknown>> {
  const response = await fetch(`${url}/v1/campaigns/${path}`, {
    method,
    headers: { authorization: `Bearer ${ADMIN_KEY}` },
  });
  const text = await response.text();
  assert(response.ok, text);
  return JSON.parse(text);
}

export const campaigns: Scenario = {
  about:
    'A campaign of 1,000,000 rows: its review, preview and funnel, then a follow-up and its start, with replies meanwhile',
  async run({ scope, scale, report }) {
    const rows = scale(1_000_000, 20_000);
    const provider = await startCounter(scope, { latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 1000 });
    const { api } = fairlane;
    await prepareReplies({ scale }, fairlane);

    /** Times a long step, and the replies that are sent during it. */
    async function measure(name: string, step: () => Promise<void>, atMost?: number): Promise<void> {
      const work = elapsedMs(step);
      const [ms, peakMb, waitsMs] = await Promise.all([
        work,
        peakResidentMb(fairlane, work),
        waitsMsDuring(work, { fairlane, provider }),
      ]);
      const own = labelled(report, name);
      own('time', ms / 1000, 's', atMost ? { atMost } : undefined);
      own('peak resident', peakMb, 'MB', { atMost: 300 });
      reportWaits(own, waitsMs, { p99: 50 });
    }

    const source = await fairlane.run('importCampaign', { file: writeCsv(scope, rows), rows });
    await measure('review', async () =>
      assert.equal((await call(fairlane, 'GET', `${source}/review`)).recipients, rows),
    );
    report(
      'preview of the last row',
      await elapsedMs(() => call(fairlane, 'GET', `${source}/preview?row=${rows + 1}`)),
      'ms',
      { atMost: 50 },
    );
    await api.startCampaign(source);
    report(
      'funnel',
      await elapsedMs(async () => assert.equal((await api.getCampaign(source)).funnel.rows, rows)),
      'ms',
      { atMost: 50 },
    );

    await api.cancelCampaign(source);
    const content = template('{{name}}', '{{code}}');
    const { id } = await api.createCampaign({ tenant: tenantName(0), from: numberName(0), name: 'The rest', content });
    await measure(
      'follow-up',
      async () => {
        const { added } = await call(fairlane, 'POST', `${id}/recipients?fromCampaign=${source}&who=unsent`);
        assert.equal(added, (await api.getCampaign(source)).counts.skipped);
      },
      20,
    );
    report('start, with the check for a repeat', await elapsedMs(() => api.startCampaign(id)), 'ms');
  },
};
