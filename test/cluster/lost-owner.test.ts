import { expect, test } from 'vitest';
import { person, SHOP_ID } from '../support/rig.js';
import { PACED, RATE, startCluster } from './nodes.js';

test('the owner is killed: another carries on, nothing is lost or sent twice, and the rate holds', async () => {
  const cluster = await startCluster(PACED, { latencyMs: 100 });
  const [owner, other] = await cluster.addPair();
  await owner.sendMany(160);
  await cluster.untilRequests(70);
  await owner.signal('SIGKILL');
  expect((await other.send(1)).status).toBe(202);

  await cluster.expectSettled(161);
  expect(await cluster.owners()).toEqual({ main: other.id, other: other.id });
  // Only what had been begun and not answered is in doubt, and the brake bounds that.
  expect((await cluster.states()).unknown ?? 0).toBeLessThanOrEqual(RATE);
  expect(cluster.mock.busiestSecond(SHOP_ID)).toBeLessThanOrEqual(RATE);
});

test('the owner is frozen past its lease: woken, it begins nothing, and its late word undoes nothing', async () => {
  // Each node has its own token, which shows who made a request.
  const cluster = await startCluster({
    accounts: { other: undefined },
    numbers: { shop: { rate: RATE }, desk: undefined },
  });
  const { mock } = cluster;
  const owner = await cluster.addNode({ accounts: { main: { token: 'token-frozen' } } });
  const other = await cluster.addNode();
  const sentByOwner = () => mock.requests.filter(({ token }) => token === 'token-frozen').length;

  // The answer to this one reaches the owner while it is frozen, and asks for a retry.
  mock.intercept(({ to, token }) => {
    if (to !== person(1) || token !== 'token-frozen') return undefined;
    owner.child.kill('SIGSTOP');
    return { error: 131000, delayMs: 200 };
  });
  await owner.sendMany(300);
  await cluster.untilRequests(20);
  const { body: caught } = await other.send(1, { tenant: 'acme' });

  await expect.poll(() => other.get(caught)).toMatchObject({ state: 'unknown' });
  await other.http('POST', `/v1/messages/${caught.id}/retry`);
  await expect.poll(() => other.get(caught)).toMatchObject({ state: 'accepted' });
  const before = sentByOwner();
  owner.child.kill('SIGCONT');

  await expect
    .poll(() => owner.get(caught))
    .toMatchObject({ state: 'accepted', attempts: [{ outcome: 'deferred' }, { outcome: 'accepted' }] });
  await expect.poll(cluster.loads).toEqual([1, 0]);
  expect(await cluster.owners()).toEqual({ main: other.id });
  // That refused request aside, everybody gets one.
  mock.requests.splice(
    mock.requests.findIndex(({ errorCode }) => errorCode),
    1,
  );
  await cluster.expectSettled(301);
  // The signal may have stopped its sender between the last check and the write of one request.
  expect(sentByOwner()).toBeLessThanOrEqual(before);
});
