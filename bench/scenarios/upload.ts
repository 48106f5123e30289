import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Api } from '../harness/api.js';
import { startDaemon } from '../harness/fairlane.js';
import { peakResidentMb } from '../harness/measures.js';
import { startMock } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { elapsedMs, inParallel, until } from '../harness/time.js';
import { bulkMessage, tenantName } from '../harness/traffic.js';
import { prepareReplies, reportWaits, waitsMsDuring } from '../harness/waits.js';

/** One after another, so that there is time for enough replies. */
const DOCUMENTS = 3;

async function* noise(megabytes: number): AsyncIterable<Uint8Array> {
  const piece = randomBytes(50_000);
  for (let sent = 0; sent < megabytes * 1e6; sent += piece.length) yield piece;
}

/** Into the store, and from there to the provider. */
async function sendDocument(api: Api, index: number, megabytes: number): Promise<void> {
  const media = await api.uploadMedia({
    tenant: tenantName(0),
    contentType: 'application/pdf',
    body: noise(megabytes),
  });
  const { id } = await api.send({
    ...bulkMessage(index, 1),
    content: { type: 'document', document: { id: media.id } },
  });
  await until('the document to be accepted', async () => (await api.getMessage(id)).state === 'accepted');
}

export const upload: Scenario = {
  about: 'Replies and memory while 100 MB documents go into the store and on to the provider',
  async run({ scope, scale, report }) {
    const provider = await startMock(scope, { latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 1000 });
    await prepareReplies({ scale }, fairlane);
    const before = await fairlane.usage();

    const work = elapsedMs(() => inParallel(1, DOCUMENTS, (index) => sendDocument(fairlane.api, index, scale(100, 2))));
    const [waitsMs, peakMb, ms] = await Promise.all([
      waitsMsDuring(work, { fairlane, provider }),
      peakResidentMb(fairlane, work),
      work,
    ]);
    const { uploads } = await provider.call('counts');
    assert.equal(uploads, DOCUMENTS, `The provider saw ${uploads} uploads.`);
    report('time for each document', ms / DOCUMENTS / 1000, 's');
    report('growth of resident memory', peakMb - before.residentMb, 'MB', { atMost: 100 });
    reportWaits(report, waitsMs, { p99: 50 });
  },
};
