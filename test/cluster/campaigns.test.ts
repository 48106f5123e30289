import { expect, test } from 'vitest';
import { APP_SECRET, person, range, template } from '../support/rig.js';
import { startCluster } from './nodes.js';
import { stall } from './stall.js';

async function startWithDraft(changes = {}) {
  const cluster = await startCluster(changes);
  const [owner, other] = await cluster.addPair();
  const draft = { tenant: 'bank', from: 'shop', name: 'Sale', content: template() };
  const path = `/v1/campaigns/${(await owner.http('POST', '/v1/campaigns', draft)).body.id}`;
  const upload = (node, method, to, people) =>
    node.http(method, `${path}/${to}`, `phone\n${people.map(person).join('\n')}`, undefined, {
      'content-type': 'text/csv',
    });
  return { cluster, owner, other, path, upload };
}

test('a node does not add a file that has been replaced on another', async () => {
  const { owner, other, path, upload } = await startWithDraft();
  await upload(owner, 'PUT', 'file', [1, 2, 3]);
  await upload(other, 'PUT', 'file', [7, 8]);
  expect((await owner.http('POST', `${path}/recipients?fromFile=true`)).status).toBe(409);
  expect((await other.http('POST', `${path}/recipients?fromFile=true`)).body.added).toBe(2);
});

test('an erasure drops the file that another node holds', async () => {
  const { owner, other, path, upload } = await startWithDraft();
  expect((await upload(owner, 'PUT', 'file', [1, 2])).status).toBe(200);
  await other.http('POST', '/v1/contacts/erase', { contact: person(1) });
  await expect.poll(async () => (await owner.http('GET', `${path}/file`)).status).toBe(409);
});

test('a row that one node queues again, as the other ends the last row, is sent', async () => {
  const { cluster, owner, other, path, upload } = await startWithDraft();
  const { mock } = cluster;
  mock.configure({ webhook: { url: `${other.url}/webhooks/main`, appSecret: APP_SECRET, statuses: [] } });
  mock.intercept(({ to }) => (to === person(2) ? { delayMs: 1000 } : undefined));
  await upload(owner, 'POST', 'recipients', [1, 2]);
  await owner.http('POST', `${path}/start`, {});
  await expect.poll(cluster.states).toEqual({ accepted: 1, sending: 1 });
  const first = mock.accepted.find(({ to }) => to === person(1));
  await mock.postStatus(first, 'sent');

  const commit = await stall(cluster, 'queue', { atCommit: true });
  const refusal = mock.postStatus(first, 'failed', { code: 131000 });
  await commit.reached();
  const hasCounted = `SELECT 1 FROM campaigns WHERE state = 'finished'
    UNION ALL SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`;
  await expect.poll(() => cluster.sql(hasCounted)).not.toEqual([]);
  await Promise.all([commit.release(), refusal]);
  await expect.poll(cluster.states).toEqual({ accepted: 2 });
});

test('a forecast counts on the part of a tenant’s rate that the campaign’s node has', async () => {
  const { other, upload } = await startWithDraft({ tenants: { bank: { rate: 0.01 } } });
  const { forecast } = (await upload(other, 'POST', 'recipients', range(18))).body;
  expect(Math.round((Date.parse(forecast.finishesAt) - Date.now()) / 600_000)).toBe(6);
});
