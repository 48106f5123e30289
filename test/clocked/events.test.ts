import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sql } from '../support/tables.js';
import { startWorld } from '../support/world.js';

const countOf = async (world, table) => (await world.sql(`SELECT COUNT(*) FROM ${table}`))[0][0];

const KEPT = { tenants: { acme: { events: {} }, bank: { events: {} } } };
const eventsOf = async (world, tenant) => (await world.until(world.sender.listEvents({ tenant }))).data;

/** Stops the clock when these messages' changes have been committed, and are not yet in the log. */
async function stageThree(world, ...tenants) {
  await world.until(Promise.all(tenants.map((tenant, index) => world.sendMany(3, { tenant }, 1000 * (index + 1)))));
  await world.advance(150);
  expect(await countOf(world, 'results')).toBe(3 * tenants.length);
  expect(await countOf(world, 'events')).toBe(0);
}

/** A restart that finds this staged row ahead of three sound changes. */
async function restartedWithRow(body) {
  const world = await startWorld(KEPT);
  await stageThree(world, 'acme');
  await world.crash();
  await sql(world.config.store, `INSERT INTO staged_changes VALUES (0, ${Date.now()}, 1, '${body}')`);
  await world.start();
  return world;
}

test('changes to bulk messages reach the log within 200 ms, unasked', async () => {
  const world = await startWorld(KEPT);
  await stageThree(world, 'acme');
  await world.advance(200);
  expect(await world.sql('SELECT SUM(size) FROM events')).toEqual([[3]]);
  expect(await countOf(world, 'staged_changes')).toBe(0);
});

test('a crash before they are logged loses none, and each keeps its own time', async () => {
  const world = await startWorld(KEPT);
  await stageThree(world, 'acme', 'bank');
  const crashedAtMs = Date.now();
  await world.crash();
  await world.advance('1m');
  await world.start();
  for (const tenant of ['acme', 'bank']) {
    const events = await eventsOf(world, tenant);
    expect(events.map(({ type, data }) => [type, data.tenant])).toEqual(Array(3).fill(['message.accepted', tenant]));
    for (const { timestamp } of events) expect(Date.parse(timestamp)).toBeLessThanOrEqual(crashedAtMs);
  }
});

test.each(['["acm', '[]\t[]', '["acme",2,false]\t[7,"se'])(
  'the staged row %j is dropped with an alert, and spoils no other',
  async (body) => {
    const world = await restartedWithRow(body);
    expect(await eventsOf(world, 'acme')).toHaveLength(3);
    expect(world.logs.flatMap(({ alert }) => alert ?? [])).toMatchObject([{ kind: 'events_dropped', count: 1 }]);
    expect(await countOf(world, 'staged_changes')).toBe(0);
  },
);

test('a change of the wrong shape hides no other', async () => {
  const world = await restartedWithRow('["acme",2,false]\tnull');
  expect(await eventsOf(world, 'acme')).toHaveLength(3);
});

test('a read is answered although others keep arriving', async () => {
  const world = await startWorld(KEPT);
  let isAnswered = false;
  const reads = [world.sender.listEvents({ tenant: 'acme' }).then(() => (isAnswered = true))];
  while (!isAnswered && reads.length < 50) {
    reads.push(world.sender.listEvents({ tenant: 'bank' }));
    await tick();
  }
  expect(isAnswered).toBe(true);
  await world.until(Promise.all(reads));
});
