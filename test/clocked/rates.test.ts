import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Tokens } from '../../src/core/scheduler/tokens.js';
import { launch, listOf } from '../support/campaigns.js';
import { person, range, template } from '../support/rig.js';
import { busiestSecond, startWorld } from '../support/world.js';

const CODES = { tenant: 'bank', content: template('login_code') };

test.each([
  ['bulk', 19],
  ['critical', 20],
])('without pacing and the brake, the limiters still hold %s to %d a second', async (lane, budget) => {
  const spy = vi.spyOn(Tokens.prototype, 'pacedAtMs').mockReturnValue(0);
  onTestFinished(() => spy.mockRestore());
  const world = await startWorld({ numbers: { shop: { rate: 20 } } });
  await world.sendMany(200, { ...CODES, lane });
  for (const second of [1, 2, 3, 4]) {
    await world.advance(second === 1 ? 500 : 1000);
    expect(world.requests).toHaveLength(second * budget);
  }
});

describe('a tenant’s rate', () => {
  test('holds over all its numbers, for bulk alone, and follows a reload', async () => {
    const world = await startWorld({ tenants: { bank: { rate: 10 } } });
    const shop = await world.sendMany(100, { tenant: 'bank' });
    await world.sendMany(100, { tenant: 'bank', from: 'desk' }, 2000);
    await world.advance('4950ms');
    expect(['shop', 'desk'].map((name) => world.requests.filter(({ number }) => number === name).length)).toEqual([
      25, 25,
    ]);
    expect(busiestSecond(world.requests)).toBeLessThanOrEqual(11);
    expect((await world.get(shop.at(-1))).waiting.reason).toBe('quota');

    await world.sendMany(5, CODES, 3000);
    await world.sendMany(5, {}, 4000);
    await world.advance('20ms');
    expect(world.requests).toHaveLength(60);
    await world.reload({ tenants: { bank: { rate: undefined } } });
    await world.advance('1s');
    expect(world.requests).toHaveLength(210);
  });
});

test('a campaign’s rate may be below one, spends nothing on skipped rows, and can be changed while it runs', async () => {
  const world = await startWorld();
  const id = await launch(world, 30, { rate: 0.5 });
  await world.sender.addOptOuts({ from: 'shop', contacts: range(5, 1).map(person) });
  await world.advance('9s');
  expect(world.requests).toHaveLength(5);
  expect(busiestSecond(world.requests)).toBe(1);
  await world.sender.updateCampaign(id, { rate: 10 });
  await world.advance('950ms');
  expect(world.requests).toHaveLength(15);
});

test('a tenant that is removed from a number sends nothing more there, until it is put back', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 20 } } });
  await world.sendMany(100, { tenant: 'bank' });
  await world.advance('1s');
  await world.reload({ numbers: { shop: { tenants: ['acme'] } } });
  const sent = world.requests.length;
  await world.advance('10s');
  expect(world.requests).toHaveLength(sent);
  await world.reload({ numbers: { shop: { tenants: ['acme', 'bank'] } } });
  await world.advance('10s');
  expect(world.requests).toHaveLength(100);
});

test('a reload keeps grown slots, and what it deletes leaves the scheduler', async () => {
  const world = await startWorld({ slots: 4, maxSlots: 64 }, { latencyMs: 2000 });
  const { scheduler } = world.service.engine.dispatcher;
  await world.sendMany(100, { ...CODES, from: 'desk' });
  await world.advance('4s');
  const grown = scheduler.slotCount;
  expect(grown).toBeGreaterThan(4);

  const { accounts, numbers, tenants } = world.config;
  const shop = { ...numbers.shop, tenants: ['acme'] };
  world.config = {
    ...world.config,
    accounts: { main: accounts.main },
    numbers: { shop },
    tenants: { acme: tenants.acme },
  };
  await world.reload({});
  expect(scheduler.slotCount).toBe(grown);
  await world.advance('5s');
  const names = [scheduler.accounts, scheduler.numbers, scheduler.tenants].flatMap((entries) => [...entries.keys()]);
  expect(names).toEqual(['main', 'shop', 'acme']);
});

test('bulk at 1,000 a second shares its commits, and a reply between them leaves at once', async () => {
  let commits = 0;
  const wrapDatabase = (db) => {
    const commit = db.commit.bind(db);
    return Object.assign(db, { commit: () => commit(commits++) });
  };
  const world = await startWorld({}, { latencyMs: 53, wrapDatabase });
  await world.sender.recordInbound({ number: 'shop', from: person(1) });
  await world.sendMany(1000);
  commits = 0;
  await world.advance(1003);
  expect(world.requests.length).toBeGreaterThan(930);
  expect(commits).toBeLessThan(160);

  await world.send();
  await world.advance(0);
  expect(world.requests.at(-1)).toMatchObject({ to: person(1), atMs: performance.now() });
});

test('a stop stores the outcomes that were waiting for the next commit', async () => {
  const world = await startWorld({}, { latencyMs: 1 });
  await world.sendMany(1000);
  await world.advance(100);
  const fromMs = performance.now();
  await world.stop();
  expect(performance.now() - fromMs).toBeLessThan(10);
  const sent = world.requests.length;
  await world.start();
  expect(await world.all({ state: 'accepted' })).toHaveLength(sent);
});

test('bulk that arrives by the thousand a second, one at a time, begins in steps, unlike a code or bulk after a lull', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 100_000 } } }, { latencyMs: 1 });
  const send = (index, request) =>
    world.sender.send({ tenant: 'acme', from: 'shop', to: person(index), content: template(), ...request });
  const waits = [];
  const sentAtMs = [];
  for (const index of range(201)) {
    sentAtMs.push(performance.now());
    await send(index, index === 150 ? CODES : {});
    if (index % 2) await world.advance(index === 199 ? 200 : 1);
  }
  await world.advance(50);
  for (const { to, atMs } of world.requests) waits[Number(to.slice(-3))] = atMs - sentAtMs[Number(to.slice(-3))];
  expect(world.requests).toHaveLength(201);
  expect(new Set(world.requests.slice(90, 200).map(({ atMs }) => atMs)).size).toBeLessThan(12);
  expect(Math.max(...waits)).toBeLessThanOrEqual(48);
  expect([waits[0], waits[150], waits[200]]).toEqual([0, 0, 0]);
});

test('a new code takes turns with the tenant’s codes that were retried by filter', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 10 } } });
  world.answer = () => ({ error: 131026 });
  await world.until(world.sendMany(50, CODES));
  await world.advance('6s');
  world.answer = () => undefined;
  expect(await world.until(world.sender.retryMessages({ tenant: 'bank', state: 'failed' }))).toEqual({ count: 50 });
  const code = await world.until(world.send(CODES));
  await world.advance('500ms');
  expect(await world.get(code)).toMatchObject({ lane: 'critical', state: 'accepted' });
  await world.advance('6s');
  expect(world.accepted).toHaveLength(51);
});

test('a campaign gets one share of its tenant’s turns, however many time zones it has', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 20 } } });
  const zones = ['Europe/London', 'Europe/Paris', 'Europe/Rome', 'Europe/Oslo'];
  const rows = range(200).map((index) => `${person(index)},Name,${zones[index % 4]}\n`);
  const sendWindow = { from: '09:00', to: '21:00', timeZoneColumn: 'zone' };
  await launch(world, `phone,name,zone\n${rows.join('')}`, { sendWindow });
  await launch(world, listOf(200, 1000), { name: 'Plain' });
  await world.advance('5s');
  expect(world.requests.filter(({ to }) => to >= person(1000)).length / world.requests.length).toBeCloseTo(0.5, 1);
});

test('a run of bulk to one person leaves them room for a code', async () => {
  const world = await startWorld({ numbers: { shop: { pair: { burst: 10, every: '6s' } } } }, { latencyMs: 1 });
  await world.until(world.sendMany(20, { to: person(1) }));
  await world.advance('1s');
  await world.until(world.send(CODES));
  await world.advance('100ms');
  expect(world.accepted.map(({ body }) => body.template.name)).toEqual([...Array(9).fill('offer'), 'login_code']);
});
