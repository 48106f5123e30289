import { expect, test } from 'vitest';
import { launch, listOf } from '../support/campaigns.js';
import { person, range } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const limitOf = (dailyRecipients) => ({ accounts: { main: { dailyRecipients, dailyReserve: 0 } } });

test('all that waited go when the limit is raised, however many they are', async () => {
  const world = await startWorld(limitOf(10));
  for (const from of [1000, 2000]) await world.until(world.sendMany(600, {}, from));
  await world.advance('3s');
  expect(world.accepted).toHaveLength(10);
  await world.until(world.reload(limitOf(5000)));
  await world.advance('3s');
  expect(world.accepted).toHaveLength(1200);
});

test('a failure that frees one place does not rewrite all that wait', async () => {
  const world = await startWorld(limitOf(10));
  const rowsChanged = async () => (await world.sql('SELECT total_changes()'))[0][0];
  await world.until(world.sendMany(300));
  await world.advance('2s');
  const before = await rowsChanged();
  await world.until(world.postStatus(world.accepted[0], 'failed', 131049));
  await world.advance('1s');
  expect(world.accepted).toHaveLength(11);
  expect((await rowsChanged()) - before).toBeLessThan(100);
});

test('places that are freed faster than they are taken are all used', async () => {
  const world = await startWorld({ ...limitOf(20), numbers: { shop: { rate: 80 } } });
  await world.until(world.sendMany(60));
  await world.advance('2s');
  for (const index of range(15)) {
    await world.until(world.postStatus(world.accepted[index], 'failed', 131049));
    await world.advance(index < 10 ? 2 : 1000);
  }
  expect(world.accepted).toHaveLength(35);
});

test('places that are freed one by one go to each of the tenants that wait', async () => {
  const world = await startWorld(limitOf(50));
  await launch(world, 100);
  await launch(world, listOf(100, 1000), { tenant: 'bank' });
  await world.advance('1s');
  for (const index of range(50)) {
    await world.until(world.postStatus(world.accepted[index], 'failed', 131049));
    await world.advance('200ms');
  }
  const ofAcme = world.accepted.slice(50).filter(({ to }) => to < person(1000));
  expect(world.accepted).toHaveLength(100);
  expect(Math.min(ofAcme.length, 50 - ofAcme.length)).toBeGreaterThan(5);
});
