import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startMock } from '../../src/mock/index.js';
import { textRows, xlsx } from '../campaigns/recipients/files.js';
import { offer } from '../support/campaigns.js';
import { startDaemon } from '../support/daemon.js';
import { ACME_KEY, baseConfig, merge, person, range, SHOP_ID, text } from '../support/rig.js';
import { emptyStore } from '../support/store.js';

const MIB = 1024 ** 2;
const HEAP_MIB = 128;
const MAX_QUEUED = 1000;
const MESSAGE = { from: 'shop', to: person(1), content: text() };
const GRAPH_SEND = `/v25.0/${SHOP_ID}/messages`;

const copies = (count, message = MESSAGE) => ({ messages: range(count).map(() => message) });
const withContent = (extra) => ({ ...MESSAGE, content: { ...text(), extra } });
/** As text, since it is too deep for JSON.stringify. */
const deepened = (body, levels = 1000) =>
  JSON.stringify(body).replace('"DEEP"', '['.repeat(levels) + ']'.repeat(levels));

/** A small workbook whose directory says that its last part unpacks to 4 GB. */
function overstuffedWorkbook() {
  const bytes = xlsx({ sheets: { List: textRows(['phone', 'name']) } });
  bytes.writeUInt32LE(4e9, bytes.lastIndexOf('PK\x01\x02') + 24);
  return bytes;
}

async function startCapped() {
  const mock = await startMock();
  onTestFinished(() => mock.stop());
  const config = merge(baseConfig(await emptyStore(), mock.baseUrl), { tenants: { acme: { maxQueued: MAX_QUEUED } } });
  const daemon = await startDaemon(config, { env: { NODE_OPTIONS: `--max-old-space-size=${HEAP_MIB}` } });
  const post = (path, body, headers = {}) => daemon.http('POST', path, body, ACME_KEY, headers);
  const { body: draft } = await post('/v1/campaigns', { name: 'Spring', from: 'shop', content: offer() });

  async function expectStillSending() {
    const { body } = await post('/v1/messages', MESSAGE);
    await expect.poll(async () => (await daemon.http('GET', `/v1/messages/${body.id}`)).body.state).toBe('accepted');
    expect(mock.requests).toHaveLength(1);
    expect(daemon.logs.filter(({ level }) => level >= 50)).toEqual([]);
  }
  return { ...daemon, post, recipients: `/v1/campaigns/${draft.id}/recipients`, expectStillSending };
}

/** Writes until the daemon answers. Without a Content-Length, the body has no end. */
async function pour(url, headers) {
  const call = request(url, { method: 'POST', headers: { authorization: `Bearer ${ACME_KEY}`, ...headers } });
  const write = () => call.write(Buffer.alloc(MIB, ' '));
  call.on('drain', write);
  write();
  const [response] = await once(call, 'response');
  call.off('drain', write);
  const body = await json(response);
  call.destroy();
  return { status: response.statusCode, body };
}

function expectRefusal({ status, body }, expectedStatus, words) {
  expect.soft({ status, message: body.error?.message }).toEqual({
    status: expectedStatus,
    message: expect.stringContaining(words),
  });
}

test('a body is refused at its limit, without being read to its end', async () => {
  const daemon = await startCapped();
  for (const [path, limitBytes, headers] of [
    ['/v1/messages', MIB],
    ['/v1/messages/batch', 16 * MIB],
    ['/webhooks/main', 4 * MIB],
    [GRAPH_SEND, MIB],
    ['/v1/media', 500 * 1024, { 'content-type': 'image/webp' }],
    ['/v1/media', 5 * MIB, { 'content-type': 'image/png' }],
    [daemon.recipients, 1024 * MIB, { 'content-length': 1024 * MIB + 1 }],
  ]) {
    expectRefusal(await pour(daemon.url + path, headers), 413, `over ${limitBytes} bytes`);
  }
  await daemon.expectStillSending();
});

test('too many, too long and too deep are refused with the limit', async () => {
  const daemon = await startCapped();
  for (const [path, body, status, words] of [
    ['/v1/messages', deepened(withContent('DEEP')), 400, '32 levels'],
    ['/v1/messages', deepened({ ...MESSAGE, metadata: 'DEEP' }), 400, '16 levels'],
    ['/v1/messages', deepened({ ...MESSAGE, to: 'DEEP' }), 400, 'to '],
    [GRAPH_SEND, deepened({ messaging_product: 'whatsapp', to: person(1), text: 'DEEP' }), 400, '64 levels'],
    ['/v1/messages', deepened(withContent('DEEP'), 200_000), 400, '100 levels'],
    ['/v1/messages', withContent('x'.repeat(131_072)), 413, '131072 characters'],
    ['/v1/messages', { ...MESSAGE, metadata: 'x'.repeat(4096) }, 413, '4096 characters'],
    ['/v1/messages', { ...MESSAGE, idempotencyKey: 'x'.repeat(256) }, 400, '255'],
    ['/v1/messages/batch', copies(1001), 400, '1000'],
    ['/v1/messages/batch', copies(300_000, {}), 400, '1000'],
    ['/v1/opt-outs', { from: 'shop', contacts: range(10_001).map(person) }, 400, '10000'],
    [daemon.recipients, overstuffedWorkbook(), 413, '2 GiB'],
  ]) {
    expectRefusal(await daemon.post(path, body), status, words);
  }
  expectRefusal(await daemon.http('GET', '/v1/messages?limit=501'), 400, '500');
  await daemon.expectStillSending();
});

test('a full queue refuses its own tenant until there is room', async () => {
  const daemon = await startCapped();
  const later = { ...MESSAGE, to: person(2), sendAt: '2099-01-01T00:00:00Z' };
  const { body: batch } = await daemon.post('/v1/messages/batch', copies(MAX_QUEUED, later));

  const refused = await daemon.post('/v1/messages', MESSAGE);
  expectRefusal(refused, 429, `maxQueued of ${MAX_QUEUED}`);
  expect(refused.headers.get('retry-after')).toBe('1');
  expect((await daemon.http('POST', '/v1/messages', { ...later, tenant: 'bank' })).status).toBe(202);

  await daemon.post(`/v1/messages/${batch.data[0].id}/cancel`);
  await daemon.expectStillSending();
});
