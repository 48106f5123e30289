import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { LEASE_MS } from '../../src/core/leases.js';
import { startPostgres } from '../support/postgres.js';
import { template } from '../support/rig.js';
import { startCluster } from './nodes.js';
import { startProxy } from './proxy.js';
import { stall } from './stall.js';

test('the database crashes for longer than a lease: intake refuses, then all goes on where it was', async () => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  // Giving up on a request would show here as a second one.
  const lanes = { bulk: { onUnknown: 'resend' } };
  const cluster = await startCluster({ store: server.url, lanes, numbers: { shop: { rate: 80 } } }, { latencyMs: 200 });
  const [owner, other] = await cluster.addPair();
  const leases = await cluster.sql('SELECT * FROM leases ORDER BY account');
  await other.sendMany(160);
  await cluster.untilRequests(40);

  const meanwhile = async () => {
    const longerThanALease = sleep(LEASE_MS + 500);
    for (const node of [owner, other]) {
      const { status, body } = await node.send(1);
      expect([status, body.error.code]).toEqual([503, 'unavailable']);
      expect(body.error.message).toContain('Nothing was stored');
      expect((await node.http('GET', '/readyz')).status).toBe(503);
    }
    await longerThanALease;
  };
  await server.restart({ crash: true, meanwhile });

  await expect.poll(async () => (await other.http('GET', '/readyz')).status).toBe(200);
  expect((await other.send(2)).status).toBe(202);
  await cluster.expectSettled(161);
  expect(await cluster.states()).toEqual({ accepted: 161 });
  expect(await cluster.sql('SELECT * FROM leases ORDER BY account')).toEqual(leases);
});

test('a commit or its reply is lost: each message is stored once and sent once', async () => {
  const cluster = await startCluster();
  const proxy = await startProxy(cluster.config.store);
  const node = await cluster.addNode({ store: proxy.url });
  let sent = 0;

  // The markers pick the transaction that stores the message, begins its attempt, or records the outcome.
  for (const marker of ['the-intake', 'uncontended', 'wamid.']) {
    for (const what of ['commit', 'reply']) {
      const lost = proxy.lose(what, marker);
      const { status, body } = await node.send(++sent, { metadata: 'the-intake' });
      expect(status).toBe(202);
      await lost;
      await expect.poll(() => node.get(body)).toMatchObject({ state: 'accepted', attempts: [{ outcome: 'accepted' }] });
    }
  }

  void proxy.lose('reply', 'in-doubt', { staysDown: true });
  const repeat = () => node.send(100, { idempotencyKey: 'in-doubt' });
  const { status, body } = await repeat();
  expect([status, body.error.message]).toEqual([503, expect.stringContaining('may have been stored')]);
  expect(await cluster.states()).toEqual({ accepted: sent, queued: 1 });
  proxy.comeBack();
  expect((await repeat()).status).toBe(202);
  await cluster.expectSettled(sent + 1);
  expect(await cluster.states()).toEqual({ accepted: sent + 1 });
});

test('a login code whose commit ends only after it was given up is sent once', async () => {
  const cluster = await startCluster();
  const proxy = await startProxy(cluster.config.store);
  const node = await cluster.addNode({ store: proxy.url });
  const sendCode = (index) => node.send(index, { content: template('login_code'), idempotencyKey: `code ${index}` });
  await sendCode(1);
  await cluster.expectSettled(1);

  const { reached, release } = await stall(cluster, 'flights', { atCommit: true });
  const refused = sendCode(2);
  await reached();
  proxy.cutAll();
  const { status } = await refused;
  // On a busy machine the message may have had a commit of its own, before that of its attempt.
  expect(status).toBeOneOf([503, 202]);
  await sleep(1000);
  await release();

  await expect.poll(async () => (await sendCode(2)).status).toBe(202);
  await cluster.expectSettled(2);
  expect(await cluster.states()).toEqual({ accepted: 2 });
});
