import { expect, test } from 'vitest';
import { ACME_KEY, BANK_KEY, startRig } from '../support/rig.js';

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
