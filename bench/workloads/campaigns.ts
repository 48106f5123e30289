import assert from 'node:assert/strict';
import { createReadStream } from 'node:fs';
import type { Campaign } from 'fairlane';
import type { Api } from '../harness/api.js';
import { until } from '../harness/time.js';
import { numberName, template, tenantName } from '../harness/traffic.js';

interface RecipientFile {
  file: string;
  rows: number;
}

/** Resolves with the id of a draft on the first number. */
export async function importCampaign(api: Api, { file, rows }: RecipientFile): Promise<string> {
  const content = template('{{name}}', '{{code}}');
  const { id } = await api.createCampaign({ tenant: tenantName(0), from: numberName(0), name: 'Spring sale', content });
  const { added } = await api.addRecipients(id, createReadStream(file));
  assert.equal(added, rows, `${added} of ${rows} rows were added.`);
  return id;
}

export async function launchCampaign(api: Api, recipients: RecipientFile): Promise<Campaign> {
  return api.startCampaign(await importCampaign(api, recipients), { allowRepeat: true });
}

/** Ends when the store holds a result for every row. */
export async function sendCampaign(api: Api, recipients: RecipientFile): Promise<void> {
  let { id, counts } = await launchCampaign(api, recipients);
  await until('the campaign to finish', async () => {
    ({ counts } = await api.getCampaign(id));
    return counts.queued + counts.sending === 0;
  });
  assert.equal(counts.failed + counts.skipped + counts.unknown, 0, `Some rows did not go: ${JSON.stringify(counts)}`);
}
