import { expect, test } from 'vitest';
import { person, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const TRY_LATER = { error: 131000, status: 500 };
const partsOf = ({ requests }) => requests.map(({ body }) => body.text.body);

test('a part that comes while the one before is in flight waits for its answer', async () => {
  const world = await startWorld({}, { latencyMs: 1000 });
  await world.send({ content: text('first') });
  await world.advance('500ms');
  await world.send({ content: text('second') });
  await world.advance('400ms');
  expect(partsOf(world)).toEqual(['first']);
  await world.advance('200ms');
  expect(partsOf(world)).toEqual(['first', 'second']);
});

test.each([
  ['is in flight', '500ms'],
  ['waits to be tried again', '1100ms'],
])('a part that comes while the one before %s stays behind it, through a restart', async (_, gap) => {
  const world = await startWorld({}, { latencyMs: 1000 });
  world.answer = () => (world.requests.length === 0 ? TRY_LATER : undefined);
  await world.send({ content: text('first') });
  await world.advance(gap);
  await world.send({ content: text('second') });
  await world.advance('100ms');
  await world.stop();
  await world.start();
  await world.advance('10m');
  expect(partsOf(world)).toEqual(['first', 'first', 'second']);
});

test('a crash that leaves a part unknown lets the next one go', async () => {
  const world = await startWorld({}, { latencyMs: 1000 });
  await world.send({ content: text('first') });
  await world.advance('500ms');
  await world.send({ content: text('second') });
  await world.advance('100ms');
  await world.crash();
  await world.start();
  await world.advance('5s');
  expect((await world.all()).map(({ state }) => state)).toEqual(['accepted', 'unknown']);
});

test('a part that fails as it gets its slot lets the one chosen with it go', async () => {
  const world = await startWorld();
  const { id } = await world.until(world.sender.uploadMedia({ tenant: 'acme', contentType: 'text/plain', body: 'Hi' }));
  const sendAt = new Date(Date.now() + 1000).toISOString();
  await world.send({ content: { type: 'document', document: { id } }, sendAt });
  await world.send({ content: text('second'), sendAt });
  await world.sql('DELETE FROM media RETURNING id');
  await world.advance('5s');
  expect((await world.all()).map(({ state }) => state)).toEqual(['accepted', 'failed']);
});

test('a takeover by user id keeps its place among sends by phone number, whatever they are merged with', async () => {
  const world = await startWorld();
  const userId = 'GB.1349120865530274191';
  const takeOver = (to) => world.sender.takeover({ tenant: 'acme', from: 'shop', to });
  await world.sender.recordInbound({ number: 'shop', from: person(1), userId });
  const sendAt = new Date(Date.now() + 1000).toISOString();
  const [, bots, , agents] = await world.until(
    Promise.all([takeOver(person(2)), world.send({ sendAt }), takeOver(userId), world.send({ sendAt })]),
  );
  await world.advance('2s');
  expect(await world.get(bots)).toMatchObject({ state: 'skipped', reason: 'taken_over' });
  expect(await world.get(agents)).toMatchObject({ state: 'accepted' });
});

test('a reply that is to follow a delivery does not wait for a message that is still queued in bulk', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 10 } } });
  await world.until(world.sendMany(100));
  await world.sender.recordInbound({ number: 'shop', from: person(1099) });
  const reply = await world.until(world.send({ to: person(1099), after: 'delivered' }));
  await world.advance('500ms');
  expect(await world.get(reply)).toMatchObject({ lane: 'interactive', state: 'accepted' });
});
