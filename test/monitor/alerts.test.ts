import { expect, test } from 'vitest';
import { draft, launch, listOf } from '../support/campaigns.js';
import { startWorld } from '../support/world.js';

const lanes = { bulk: { targetWait: '2s' } };
const alertsIn = ({ logs }) => logs.flatMap(({ alert, level }) => (alert ? [{ ...alert, level }] : []));

test('a late lane raises one alert that names the bottleneck, and one when it ends', async () => {
  const world = await startWorld({ lanes, numbers: { shop: { rate: 2 } }, slots: 4, maxSlots: 64 });
  await world.sendMany(20);
  await world.advance('1900ms');
  expect(alertsIn(world)).toEqual([]);
  await world.advance('4s');
  const late = { kind: 'late', tenant: 'acme', lane: 'bulk', number: 'shop', bottleneck: 'number_rate' };
  expect(await world.sender.status()).toMatchObject({ alerts: [late], slots: { size: 4 } });
  expect(await world.sender.metrics()).toContain('fairlane_late_tenants{lane="bulk",bottleneck="number_rate"} 1');
  await world.advance('12s');
  expect(alertsIn(world)).toMatchObject([
    { ...late, level: 'warn' },
    { ...late, kind: 'late_ended', level: 'info' },
  ]);
  expect((await world.sender.status()).alerts).toEqual([]);
});

test('the alert is an event for the late tenant alone', async () => {
  const world = await startWorld({ lanes, slots: 1, tenants: { acme: { events: {} }, bank: { events: {} } } });
  world.answer = () => 'hang';
  await world.sendMany(2);
  await world.advance('3s');
  const eventsOf = async (tenant) => (await world.sender.listEvents({ tenant })).data;
  expect(await eventsOf('acme')).toMatchObject([{ type: 'alert', data: { kind: 'late', bottleneck: 'slots' } }]);
  expect(await eventsOf('bank')).toEqual([]);
});

test('a campaign is not late as a draft, before its time, outside its window, paused or just resumed', async () => {
  const world = await startWorld({ lanes, numbers: { shop: { rate: 5 } } });
  await draft(world, 2);
  await launch(world, listOf(2, 100), { sendAt: '2030-01-07T12:00:10Z' });
  await launch(world, listOf(2, 200), { sendWindow: { from: '12:01', to: '13:00', timeZone: 'UTC' } });
  const paused = await launch(world, 8);
  await world.advance('500ms');
  await world.sender.pauseCampaign(paused);
  await world.advance('5s');
  expect((await world.sender.status()).lanes.bulk).toMatchObject({ scheduled: 6, ready: 0, oldestWaitMs: 0 });
  await world.advance('15s');
  await world.sender.resumeCampaign(paused);
  await world.advance('45s');
  expect(world.accepted).toHaveLength(12);
  expect(alertsIn(world)).toEqual([]);
});

test('a lane that is always busy and never behind is not late', async () => {
  const world = await startWorld({ lanes, slots: 1 }, { latencyMs: 1500 });
  await world.sendMany(2);
  await world.advance('1400ms');
  await world.sendMany(1, {}, 2000);
  await world.advance('5s');
  expect(world.accepted).toHaveLength(3);
  expect(alertsIn(world)).toEqual([]);
});

test('slots grow while they are the bottleneck, and shrink afterwards', async () => {
  const world = await startWorld({ lanes, slots: 2, maxSlots: 16 }, { latencyMs: 1000 });
  const slots = async () => (await world.sender.status()).slots;
  await world.sendMany(80);
  await world.advance('1900ms');
  expect(await slots()).toMatchObject({ size: 2, max: 16 });
  await world.advance('5s');
  expect(await slots()).toMatchObject({ size: 16 });
  expect((await slots()).used).toBeGreaterThan(8);
  expect((await slots()).time.provider).toBeGreaterThan(0.5);
  await world.advance('40s');
  expect(await slots()).toMatchObject({ size: 2, used: 0, time: { idle: 1 } });
  expect(world.accepted).toHaveLength(80);
});

test('slots that spend their time committing do not grow, and the alert names the store', async () => {
  let commitMs = 0;
  const wrapDatabase = (db) => {
    const commit = db.commit.bind(db);
    db.commit = () => (commitMs ? new Promise((resolve) => setTimeout(resolve, commitMs)).then(commit) : commit());
    return db;
  };
  const world = await startWorld({ lanes, slots: 2, maxSlots: 16 }, { latencyMs: 5, wrapDatabase });
  await world.sendMany(80);
  commitMs = 150;
  await world.advance('5s');
  expect(alertsIn(world)).toMatchObject([{ kind: 'late', bottleneck: 'store' }]);
  expect((await world.until(world.sender.status())).slots.size).toBe(2);
});
