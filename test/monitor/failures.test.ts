import { expect, test } from 'vitest';
import { monitorOperations } from '../../src/monitor/operations.js';
import { template } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const alertsIn = ({ logs }) => logs.flatMap(({ alert }) => (alert?.kind.startsWith('failing') ? alert.kind : []));

test('when every message of a tenant fails, the status, the metrics and one alert say so', async () => {
  const world = await startWorld();
  await world.sendMany(20, { tenant: 'bank' });
  await world.advance('1s');
  world.answer = () => ({ error: 131026 });
  await world.sendMany(30);
  await world.advance('3s');

  const { numbers, tenants, failures, alerts } = await world.sender.status();
  const reasons = [{ reason: 'not_on_whatsapp', count: 30, share: 0.6 }];
  expect([failures, numbers[0].failures]).toEqual(Array(2).fill({ total: 50, failed: 30, share: 0.6, reasons }));
  expect(tenants.map(({ name, failures }) => `${name} ${failures.share}`)).toEqual(['acme 1', 'bank 0']);
  expect(alerts).toMatchObject([{ kind: 'failing', tenant: 'acme', number: 'shop' }]);
  expect(await world.sender.metrics()).toContain(
    'fairlane_tenant_failure_ratio{tenant="acme",reason="not_on_whatsapp"} 1',
  );
  const bank = await monitorOperations.status.run(world.service, { tenant: 'bank' });
  expect([bank.alerts, bank.failures.failed, bank.numbers[0].failures.failed]).toEqual([[], 0, 0]);

  await world.advance('6m');
  expect(await world.sender.status()).toMatchObject({ alerts: [], failures: { total: 0 } });
  expect(alertsIn(world)).toEqual(['failing', 'failing_ended']);
});

test('failures that come by webhook count with the messages that they were sent with', async () => {
  const world = await startWorld();
  const fail = async (requests) => {
    for (const request of requests) await world.postStatus(request, 'failed', 131026);
    await world.advance('2s');
    return (await world.sender.status()).failures;
  };
  await world.sendMany(60);
  await world.advance('2m');
  expect(await fail(world.accepted.slice(0, 20))).toMatchObject({ total: 60, failed: 20 });
  await world.advance('4m');
  expect(await fail(world.accepted.slice(20))).toMatchObject({ failed: 0 });
  expect(alertsIn(world)).toEqual([]);
});

test('a number that has been sending well and starts to fail is noticed without waiting for the average', async () => {
  const world = await startWorld();
  await world.sendMany(200);
  await world.advance('90s');
  world.answer = () => ({ error: 131026 });
  await world.sendMany(20);
  await world.advance('3s');
  expect(alertsIn(world)).toEqual(['failing']);
});

test('probes do not make a held message look young', async () => {
  const world = await startWorld();
  const code = () => world.send({ tenant: 'bank', content: template('login_code') });
  const oldestWaitMs = async () => (await world.sender.status()).lanes.critical.oldestWaitMs;
  world.answer = () => ({ error: 190, status: 401 });
  const { id } = await code();
  await world.advance('10s');
  expect([await oldestWaitMs(), world.requests.length > 3]).toEqual([10_000, true]);

  await world.sender.cancelMessage(id);
  await world.advance('20s');
  await code();
  await world.advance('3s');
  expect(await oldestWaitMs()).toBe(3000);
});

test('pauses and unknown messages are in the status', async () => {
  const world = await startWorld();
  world.answer = () => 'cut';
  await world.send();
  await world.advance('1s');
  const { id } = await world.sender.pause({ tenant: 'acme' });
  const [paused] = await world.sendMany(3);
  await world.advance('1s');
  expect(await world.sender.status()).toMatchObject({
    pauses: [{ id }],
    unknown: 1,
    lanes: { bulk: { held: 3, ready: 0 } },
  });
  expect((await world.sender.explain(paused.id)).waits[0].reason).toBe('paused');
});
