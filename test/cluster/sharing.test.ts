import { expect, test } from 'vitest';
import { APP_SECRET, DESK_ID, merge, person, range, SHOP_ID, text } from '../support/rig.js';
import { PACED, RATE, startCluster } from './nodes.js';
import { stall, untilWaiting } from './stall.js';

test('accounts spread evenly as nodes come and go, and a clean hand-over leaves nothing in doubt', async () => {
  const accounts = Object.fromEntries(range(4).map((index) => [`idle${index}`, { token: 'unused' }]));
  const cluster = await startCluster({ accounts, ...PACED }, { latencyMs: 100 });
  const first = await cluster.addNode();
  expect(await cluster.loads()).toEqual([6]);
  await first.sendMany(300, 1000);
  await first.sendMany(300, 2000, { from: 'desk' });

  const second = await cluster.addNode();
  await expect.poll(cluster.loads).toEqual([3, 3]);
  await cluster.addNode();
  await expect.poll(cluster.loads).toEqual([2, 2, 2]);
  await second.sendMany(100, 3000);
  expect(await Promise.all([first.signal('SIGTERM'), second.signal('SIGTERM')])).toEqual([0, 0]);
  // At once, and not when their leases run out.
  expect(await cluster.loads()).toHaveLength(1);
  await expect.poll(cluster.loads).toEqual([6]);

  await cluster.expectSettled(700);
  expect(await cluster.states()).toEqual({ accepted: 700 });
  for (const number of [SHOP_ID, DESK_ID]) expect(cluster.mock.busiestSecond(number)).toBeLessThanOrEqual(RATE);
});

test('a node that is not the owner takes messages and webhooks, whatever its clock says', async () => {
  const cluster = await startCluster({ accounts: { other: undefined }, numbers: { desk: undefined } });
  const owner = await cluster.addNode();
  const anHourFast = '--import=data:text/javascript,Date.now=(now=>()=>now()+3600000)(Date.now)';
  const other = await cluster.addNode({}, { env: { NODE_OPTIONS: anHourFast } });
  const statuses = ['sent', 'delivered'];
  cluster.mock.configure({ webhook: { url: `${other.url}/webhooks/main`, appSecret: APP_SECRET, statuses } });

  expect(await cluster.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1).slice(1) })).toBe(200);
  const { body: reply } = await other.send(1, { content: text() });
  expect(reply.lane).toBe('interactive');
  await expect.poll(() => owner.get(reply)).toMatchObject({ state: 'delivered' });

  const keyed = (node) => Promise.all(range(30, 100).map((index) => node.send(index, { idempotencyKey: `k${index}` })));
  const [here, there] = await Promise.all([keyed(owner), keyed(other)]);
  expect(here.map(({ status, body }) => [status, body.id])).toEqual(there.map(({ body }) => [202, body.id]));
  await expect.poll(cluster.states).toEqual({ delivered: 31 });
  await cluster.expectSettled(31);
  expect(await cluster.owners()).toEqual({ main: owner.id });
});

test('an account that only one node’s file has goes to that node', async () => {
  const cluster = await startCluster();
  const stale = await cluster.addNode({ accounts: { other: undefined }, numbers: { desk: undefined } });
  const fresh = await cluster.addNode({ accounts: { third: { token: 'unused' } } });
  await expect.poll(cluster.owners).toEqual({ main: stale.id, other: fresh.id, third: fresh.id });
  await fresh.send(1, { from: 'desk' });
  await cluster.expectSettled(1);
  expect(cluster.mock.accepted).toMatchObject([{ phoneNumberId: DESK_ID }]);
});

test('a hold outlives its owner, and the next one probes with one request at a time', async () => {
  const cluster = await startCluster({}, { tokens: ['token-other', 'token-new'] });
  const [owner, other] = await cluster.addPair();
  await other.send(1);
  await expect.poll(() => cluster.sql('SELECT * FROM holds')).toMatchObject([{ account: 'main', code: '190' }]);
  const [{ since }] = await cluster.sql('SELECT since FROM holds');
  await other.sendMany(50);

  await owner.signal('SIGTERM');
  const before = cluster.mock.requests.length;
  await cluster.untilRequests(before + 1);
  await expect.poll(cluster.states).toEqual({ queued: 51 });
  expect(cluster.mock.requests.length - before).toBeLessThan(5);
  expect(await cluster.sql('SELECT since FROM holds')).toEqual([{ since }]);

  other.rewrite(merge(cluster.config, { accounts: { main: { token: 'token-new' } } }));
  await other.http('POST', '/v1/reload');
  await expect.poll(cluster.states).toEqual({ accepted: 51 });
  await expect.poll(() => cluster.sql('SELECT * FROM holds')).toEqual([]);
});

test('marketingGap holds when two nodes send to one person at once', async () => {
  const templates = [{ name: 'offer', language: 'en_GB', category: 'MARKETING' }];
  const cluster = await startCluster({ tenants: { bank: { marketingGap: '24h' } } }, { templates });
  const [shopOwner, deskOwner] = await cluster.addPair();
  for (const [node, from] of [
    [shopOwner, 'shop'],
    [deskOwner, 'desk'],
  ])
    await expect.poll(async () => (await node.http('GET', `/v1/templates?from=${from}`)).status).toBe(200);
  const first = await stall(cluster, 'marketing_sent');
  await shopOwner.sendMany(1, 7);
  await first.reached();
  await deskOwner.sendMany(1, 7, { from: 'desk' });
  await untilWaiting(cluster, 'advisory');
  await first.release();
  await expect.poll(cluster.states).toEqual({ accepted: 1, skipped: 1 });
});
