import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { monitorOperations } from '../../src/monitor/operations.js';
import { EVENT_SECRET, person, range, template } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const QUEUE = { broker: 'sqs', name: 'jobs', tenant: 'bank', paused: false, rejected: 0 };
const statusOf = ({ service }, tenant, query = {}) => monitorOperations.status.run(service, { tenant }, query);

test('a lane tells its work apart, and shows its pace and waits', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 10, reserve: 0 } } }, { latencyMs: 150 });
  world.answer = ({ to }) => (to === person(1000) ? { error: 131000, status: 500 } : undefined);
  await world.sendMany(100);
  await world.sendMany(3, { sendAt: '2030-01-07T13:00:00Z' }, 5000);
  await world.advance('4500ms');
  const { lanes, numbers, history } = await world.sender.status({ history: true });
  const { ready, inFlight, sent } = lanes.bulk;
  expect(lanes.bulk).toMatchObject({ backingOff: 1, scheduled: 3, held: 0, queued: ready + 4 });
  expect(lanes.bulk).toMatchObject({ oldestWaitMs: 4500, waitingFor: 'number_rate' });
  expect([ready + inFlight + sent, inFlight + sent]).toEqual([99, world.accepted.length]);
  expect(lanes.bulk.sentPerSecond).toBeCloseTo(10, 0);
  expect(lanes.bulk.waitP50Ms / 2200).toBeCloseTo(1, 1);
  expect(lanes.bulk.waitP99Ms / 4450).toBeCloseTo(1, 1);
  expect(lanes.interactive).toMatchObject({ queued: 0, sent: 0, waitP50Ms: null, waitingFor: null });
  expect(numbers[0]).toMatchObject({ name: 'shop', rate: 10, limit: 10, used: 10, queued: ready + 4 });
  expect(history).toHaveLength(120);
  expect(history.at(-1)).toMatchObject({ at: '2030-01-07T12:00:03.000Z', lanes: { bulk: { sentPerSecond: 10 } } });
});

test('scheduled messages count as ready once they are due', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 1 } } });
  await world.sendMany(10, { sendAt: '2030-01-07T12:00:01Z' });
  await world.advance('1500ms');
  expect((await world.sender.status()).lanes.bulk).toMatchObject({ scheduled: 0, ready: 9, oldestWaitMs: 500 });
});

test('a tenant sees nothing of another on a shared number', async () => {
  const world = await startWorld({ lanes: { bulk: { targetWait: '1s' } }, numbers: { shop: { rate: 10 } } });
  const refusals = { [person(1005)]: { error: 130429 }, [person(7)]: { error: 132015 } };
  world.answer = ({ to }) => refusals[to];
  world.service.queues = () => [{ ...QUEUE, connected: true, ready: 4, unacknowledged: 1 }];
  await world.send({ tenant: 'bank', to: person(7), content: template('secret_launch') });
  await world.sendMany(100, { tenant: 'bank' });
  await world.advance('4s');

  const own = await statusOf(world, 'acme', { history: true });
  expect(JSON.stringify(own)).not.toMatch(/bank|desk|secret_launch|jobs/);
  expect(own).toMatchObject({ slots: null, nodes: [], eventLoopDelayMs: null, totals: { numbers: 1, tenants: 1 } });
  expect(own.lanes.bulk).toMatchObject({ queued: 0, sent: 0, oldestWaitMs: 0, waitP99Ms: null });
  expect(own.numbers).toMatchObject([{ name: 'shop', used: 0, throttles: 0, queued: 0 }]);
  expect(own.history.every(({ lanes }) => lanes.bulk.sentPerSecond === 0)).toBe(true);

  const [bank, all] = [await statusOf(world, 'bank'), await statusOf(world, undefined)];
  expect(bank.lanes).toEqual(all.lanes);
  expect(bank.queues).toMatchObject([{ name: 'jobs', ready: 4 }]);
  expect(bank.alerts.map(({ kind }) => kind)).toEqual(['hold', 'late']);
  expect(bank.numbers[0].throttles).toBeGreaterThan(0);
  expect(all.numbers[0].limit).toBeLessThan(10);
  expect(all.holds).toMatchObject([{ scope: 'template', subject: 'secret_launch:en_GB', code: 132015 }]);
  expect(all.tenants.map(({ name, share }) => `${name} ${share}`)).toEqual(['bank 1', 'acme 0']);
});

test('with many tenants, lists and labels are bounded, the troubled come first, and totals are whole', async () => {
  const names = range(1200).map((index) => `t${index}`);
  const number = (name, index) => [name, { account: 'main', phoneNumberId: `3${index}`, tenants: [name] }];
  const world = await startWorld({
    tenants: Object.fromEntries(names.map((name) => [name, {}])),
    numbers: Object.fromEntries(names.map(number)),
  });
  const later = (name) => ({
    tenant: name,
    from: name,
    to: person(1),
    content: template(),
    sendAt: '2030-01-08T00:00:00Z',
  });
  for (const part of [names.slice(0, 600), names.slice(600), ['t900']]) await world.sender.sendBatch(part.map(later));
  world.answer = () => ({ error: 133010 });
  await world.send({ tenant: 't1100', from: 't1100' });
  await world.advance('500ms');

  const { lanes, numbers, tenants, totals, caller } = await world.sender.status();
  expect(lanes.bulk).toMatchObject({ scheduled: 1201, held: 1 });
  expect(totals).toEqual({ numbers: 1202, tenants: 1202, holds: 1, alerts: 1 });
  expect([numbers.length, tenants.length, caller.numbers.length]).toEqual([50, 50, 200]);
  expect(numbers.slice(0, 2)).toMatchObject([{ name: 't1100', holds: [{ code: 133010 }] }, { name: 't900' }]);
  expect((await world.sender.metrics()).split('\n').length).toBeLessThan(600);
});

test('an idle node writes nothing, even with messages scheduled', async () => {
  let database: { writes: number };
  const world = await startWorld({}, { wrapDatabase: (db) => (database = db) });
  await world.sendMany(3);
  await world.sendMany(3, { sendAt: '2030-01-08T00:00:00Z' });
  await world.advance('5s');
  const { writes } = database;
  await world.advance('30s');
  await world.sender.status();
  await world.sender.metrics();
  expect(database.writes).toBe(writes);
});

test('the example alert rules use only metrics that exist, and each is in the runbook', async () => {
  const world = await startWorld(
    {
      lanes: { bulk: { targetWait: '1s' } },
      tenants: { acme: { events: { url: 'http://127.0.0.1:1', secret: EVENT_SECRET } } },
    },
    { provider: { quality: 'RED' } },
  );
  world.service.queues = () => [{ ...QUEUE, connected: false, ready: null, unacknowledged: 0 }];
  world.answer = ({ to }) => ({ error: to < person(1012) ? 131026 : 190 });
  await world.sendMany(15);
  await world.advance('3s');
  expect((await world.sender.status()).alerts.map(({ kind }) => kind)).toEqual([
    'hold',
    'failing',
    'late',
    'quality',
    'quality',
  ]);
  const metrics = await world.sender.metrics();
  const { groups } = parse(readFileSync(new URL('../../config/alerts.yaml', import.meta.url), 'utf8'));
  const used = groups.flatMap(({ rules }) => rules.flatMap(({ expr }) => expr.match(/fairlane_\w+/g) ?? []));
  expect(used.length).toBeGreaterThan(5);
  const runbook = readFileSync(new URL('../../docs/guides/runbook.md', import.meta.url), 'utf8');
  for (const { alert } of groups[0].rules) expect(runbook).toContain(alert.replace('Fairlane', ''));
  for (const name of used) expect(metrics).toMatch(new RegExp(`^${name}[ {]`, 'm'));
});
