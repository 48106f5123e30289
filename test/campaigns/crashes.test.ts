import { expect, onTestFinished, test } from 'vitest';
import { startMock } from '../../src/mock/index.js';
import { addingUp, listOf, offer, people, recipientsOf } from '../support/campaigns.js';
import { startDaemon } from '../support/daemon.js';
import { baseConfig, merge } from '../support/rig.js';
import { emptyStore, scratchFolder } from '../support/store.js';

async function daemonWithDraft(rows) {
  const mock = await startMock({ latencyMs: 100 });
  onTestFinished(() => mock.stop());
  const config = merge(baseConfig(await emptyStore(), mock.baseUrl), { numbers: { shop: { rate: 40 } } });
  const env = { TMPDIR: scratchFolder() };
  let daemon = await startDaemon(config, { env });
  const fields = { tenant: 'acme', name: 'Spring', from: 'shop', content: offer() };
  const { id } = (await daemon.http('POST', '/v1/campaigns', fields)).body;
  const post = (verb, body) => daemon.http('POST', `/v1/campaigns/${id}/${verb}`, body);
  await post('recipients', listOf(rows));
  const get = async (path) => (await daemon.http('GET', path)).body;
  return {
    ...{ mock, config, post, get },
    look: async () => addingUp(await get(`/v1/campaigns/${id}`)),
    async crashAndRestart() {
      await daemon.signal('SIGKILL');
      daemon = await startDaemon(merge(config, { numbers: { shop: { rate: 500 } } }), { env });
    },
  };
}

test.each([false, true])('after kill -9 every row has a state, and nobody gets two (paused: %s)', async (paused) => {
  const { mock, config, post, look, crashAndRestart } = await daemonWithDraft(200);
  await expect(startDaemon(config)).rejects.toThrow('in use by another fairlane');
  await post('start');
  await expect.poll(() => mock.requests.length).toBeGreaterThan(20);
  if (paused) await post('pause');
  await crashAndRestart();
  expect((await look()).state).toBeOneOf(paused ? ['paused'] : ['running', 'finished']);
  if (paused) await post('resume');

  await expect.poll(look).toMatchObject({ state: 'finished', total: 200 });
  const { counts } = await look();
  const reached = recipientsOf(mock.requests);
  expect(counts.accepted + counts.unknown).toBe(200);
  expect(new Set(reached).size).toBe(reached.length);
  expect(reached.length).toBeGreaterThanOrEqual(counts.accepted);
});

test('an upload that kill -9 cuts adds nobody', async () => {
  const { mock, post, get, look, crashAndRestart } = await daemonWithDraft(10);
  const upload = post('recipients', listOf(99_000, 10)).catch(() => 'cut');
  await expect.poll(async () => (await get('/v1/messages?limit=11')).data).toHaveLength(11);
  await crashAndRestart();
  expect(await upload).toBe('cut');
  expect((await post('start')).body).toMatchObject({ state: 'running', total: 10, importing: false });
  await expect.poll(look).toMatchObject({ state: 'finished', total: 10 });
  expect(recipientsOf(mock.requests)).toEqual(people(10));
});
