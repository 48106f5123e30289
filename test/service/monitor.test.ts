import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ACME_KEY, BANK_KEY, startRig } from '../support/rig.js';
import { onPostgres } from '../support/store.js';
import { sql } from '../support/tables.js';

test('the status, an explanation and the metrics are served to those who may see them', async () => {
  const rig = await startRig();
  const sent = await rig.send();
  await rig.until(sent, 'accepted');
  const [skipped] = await rig.sendMany(2, { sendAt: new Date(Date.now() + 3_600_000).toISOString() });
  await rig.sender.cancelMessage(skipped.id);
  const get = (path, key) => rig.http('GET', path, undefined, key);

  const { body: status } = await get('/v1/status?history=true', ACME_KEY);
  expect(status.caller).toEqual({ admin: false, tenant: 'acme', numbers: [{ name: 'shop', tenants: ['acme'] }] });
  expect(status.lanes.bulk).toMatchObject({ queued: 1, scheduled: 1, sent: 1 });
  expect(status.history).toHaveLength(120);
  expect((await get('/v1/status', BANK_KEY)).body.lanes.bulk).toMatchObject({ queued: 0, sent: 0 });
  expect((await get('/v1/status')).body).toMatchObject({ nodes: [{ self: true, accounts: 2 }], history: [] });
  expect((await get('/v1/status?histroy=true')).body.error.message).toContain('history');
  expect((await get('/v1/status', null)).status).toBe(401);

  expect((await get(`/v1/messages/${sent.id}/explain`, ACME_KEY)).body).toEqual(await rig.sender.explain(sent.id));
  expect((await get(`/v1/messages/${sent.id}/explain`, BANK_KEY)).status).toBe(404);
  expect((await get('/v1/messages/nonsense/explain')).status).toBe(404);

  expect((await get('/metrics', ACME_KEY)).status).toBe(403);
  const metrics = await get('/metrics');
  expect(metrics.headers.get('content-type')).toContain('version=0.0.4');
  expect(metrics.body.split('\n')).toEqual(
    expect.arrayContaining([
      '# TYPE fairlane_wait_seconds histogram',
      'fairlane_wait_seconds_bucket{lane="bulk",le="+Inf"} 1',
      'fairlane_attempts_total{lane="bulk",outcome="accepted"} 1',
      'fairlane_queued_messages{lane="bulk",standing="scheduled"} 1',
      'fairlane_setbacks_total{lane="bulk",state="skipped",reason="cancelled"} 1',
    ]),
  );
});

test('a wait through a restart adds up, and names the stop', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 1 } } });
  const last = (await rig.sendMany(500)).at(-1);
  await rig.until(last, { waiting: { reason: 'number_rate' } });
  await rig.restart();
  const { waits, waitedMs } = await rig.sender.explain(last.id);
  expect(waits.map(({ reason }) => reason)).toContain('stopped');
  expect(waits.reduce((sum, { ms }) => sum + ms, 0)).toBe(waitedMs);
});

// PostgreSQL's files are out of a test's reach.
if (!onPostgres)
  test('a damaged store says so in /readyz, the status and the metrics', async () => {
    const rig = await startRig();
    await rig.sender.stop();
    const { store } = rig.config;
    const [{ offset }] = await sql(store, `SELECT pgoffset AS offset FROM dbstat WHERE name = 'audit'`);
    writeFileSync(store, readFileSync(store).fill(0, offset, offset + 100));
    await rig.start();
    expect((await rig.http('GET', '/readyz')).status).toBe(200);
    await rig.http('GET', '/v1/audit');
    expect(await rig.http('GET', '/readyz')).toMatchObject({
      status: 503,
      body: { error: { message: expect.stringContaining('damaged') } },
    });
    expect((await rig.sender.status()).alerts).toMatchObject([{ kind: 'store_damaged' }]);
    expect(await rig.sender.metrics()).toContain('fairlane_store_damaged 1');
  });
