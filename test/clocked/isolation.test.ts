import { closeSync, copyFileSync, openSync, readFileSync, writeSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseId } from '../../src/core/ids.js';
import { failingWrites } from '../support/faults.js';
import { person, range, template, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const LATER = '2030-01-07T12:00:10Z';
const code = (world) => world.send({ tenant: 'bank', from: 'desk', content: template('login_code') });
const statesOf = (world, messages) => Promise.all(messages.map(async (each) => (await world.get(each)).state));
const errorsOf = ({ logs }) => logs.filter(({ level }) => level === 'error');

describe('a message fails alone', () => {
  test('if its row is no longer valid, and until then it can be listed and cancelled', async () => {
    const world = await startWorld();
    const batch = await world.sendMany(5, { metadata: 'secret', sendAt: LATER });
    const ids = [batch[1], batch[3]].map(({ id }) => parseId('msg', id));
    await world.sql(`UPDATE messages SET details = substr(details, 2) WHERE id IN (${ids}) RETURNING id`);
    expect(await world.all({ state: 'queued' })).toHaveLength(5);
    await world.sender.cancelMessage(batch[3].id);

    await world.advance('11s');
    expect(await statesOf(world, batch)).toEqual(['accepted', 'failed', 'accepted', 'skipped', 'accepted']);
    expect((await world.get(batch[1])).reason).toBe('invalid_message');
    expect(errorsOf(world)).toMatchObject([{ id: batch[1].id }]);
    expect(JSON.stringify(world.logs)).not.toContain('secret');
  });

  test.each([
    ['its attempt is begun', 'flights', ['accepted', 'failed', 'accepted']],
    ['its outcome is stored', 'results', ['accepted', 'sending', 'accepted']],
  ])('if the store always trips over it when %s', async (_, table, states) => {
    let poison = 'none';
    const wrapDatabase = failingWrites(
      (written, rows) => written === table && JSON.stringify(rows).includes(poison) && new Error('no'),
    );
    const world = await startWorld({}, { wrapDatabase });
    const batch = await world.sendMany(3, { sendAt: LATER });
    poison = String(parseId('msg', batch[1].id));
    await world.advance('11s');
    const after = await code(world);
    await world.advance('1s');

    expect(await statesOf(world, [...batch, after])).toEqual([...states, 'accepted']);
    expect(errorsOf(world)).toMatchObject([{ id: batch[1].id }]);
  });

  test('if its page of the file is zeroed, and the store says that it is damaged', async () => {
    const world = await startWorld();
    const filler = (index) => ({ content: text(`${index === 100 ? 'the damaged one' : ''}${'x'.repeat(900)}`) });
    const batch = await world.sender.sendBatch(
      range(200).map((index) => ({ tenant: 'acme', from: 'shop', to: person(index), sendAt: LATER, ...filler(index) })),
    );
    await world.stop();
    const page = Math.floor(readFileSync(world.config.store).indexOf('the damaged one') / 4096);
    const file = openSync(world.config.store, 'r+');
    writeSync(file, Buffer.alloc(4096), 0, 4096, page * 4096);
    closeSync(file);

    await world.start();
    await world.advance('11s');
    const after = await code(world);
    await world.advance('1s');
    const named = errorsOf(world).flatMap(({ id }) => id ?? []);
    expect(named).toContain(batch[100].id);
    expect(named.length).toBeLessThanOrEqual(4);
    expect(world.accepted).toHaveLength(201 - named.length);
    expect((await world.get(after)).state).toBe('accepted');
    expect(world.service.isReady).toBe(false);
    expect(world.logs.filter(({ alert }) => alert?.kind === 'store_damaged')).toHaveLength(1);
  });
});

describe('a long run of messages to one person', () => {
  const flood = (world, count) =>
    world.sender.sendBatch(
      range(count).map((index) => ({ tenant: 'acme', from: 'shop', to: person(1), content: text(`${index}`) })),
    );

  test('holds up only that conversation, and keeps its order', async () => {
    const world = await startWorld({ numbers: { shop: { rate: 20 } } });
    for (const _ of range(3)) await flood(world, 1000);
    const [next] = await world.sendMany(1);
    await world.advance('500ms');
    expect((await world.get(next)).state).toBe('accepted');
    await world.advance('1s');
    const bodies = world.accepted.filter(({ to }) => to === person(1)).map(({ body }) => Number(body.text.body));
    expect(bodies.length).toBeGreaterThan(10);
    expect(bodies).toEqual(range(bodies.length));
  });

  test('is taken over in steps, of which none lets a part go', async () => {
    const world = await startWorld();
    await Promise.all(range(900).map(() => world.send()));
    await world.advance('20ms');
    expect(await world.sender.takeover({ tenant: 'acme', from: 'shop', to: person(1) })).toEqual({ skipped: 899 });
    await world.advance('5s');
    expect(world.requests).toHaveLength(1);
  });
});

test.each(['its reply', 'a webhook'])(
  'a reply that is in flight at a takeover is not tried again after %s defers it',
  async (by) => {
    const world = await startWorld();
    await world.sender.recordInbound({ number: 'shop', from: person(1) });
    if (by === 'its reply') world.answer = () => ({ error: 131000, status: 500 });
    const reply = await world.send();
    await world.advance('10ms');
    await world.sender.takeover({ tenant: 'acme', from: 'shop', to: person(1) });
    await world.advance('100ms');
    world.answer = () => undefined;
    if (by === 'a webhook') await world.postStatus(world.requests[0], 'failed', 131000);
    const agents = await world.send({ content: text('A person here') });
    await world.advance('1m');

    expect(await world.get(reply)).toMatchObject({ state: 'skipped', reason: 'taken_over' });
    expect([(await world.get(agents)).state, world.requests.length]).toEqual(['accepted', 2]);
    await world.sender.retryMessage(reply.id);
    await world.advance('1s');
    expect((await world.get(reply)).state).toBe('accepted');
  },
);

test('a late status of an earlier attempt keeps a message sent, whatever becomes of the next', async () => {
  const world = await startWorld();
  world.answer = () => 'cut';
  const message = await world.send();
  await world.advance('1s');
  world.answer = () => ({ error: 130429 });
  await world.sender.retryMessage(message.id);
  await world.advance('10ms');
  await world.postStatus(world.requests[0], 'sent');
  await world.advance('1m');
  expect([(await world.get(message)).state, world.requests.length]).toEqual(['sent', 2]);
});

test('after a restore, no id or callback data is given out again, and a late status finds no other message', async () => {
  const world = await startWorld();
  const backup = `${world.config.store}.backup`;
  const queued = await world.send({ to: person(3), sendAt: LATER });
  await world.stop();
  copyFileSync(world.config.store, backup);
  await world.start();
  const lost = await world.send({ to: person(1) });
  await world.advance('11s');
  await world.stop();

  copyFileSync(backup, world.config.store);
  await world.start();
  world.answer = () => 'hang';
  const fresh = await world.send({ to: person(2) });
  await world.advance('2s');
  for (const request of world.accepted) await world.postStatus(request, 'read');

  expect(fresh.id > lost.id).toBe(true);
  expect(new Set(world.requests.map(({ body }) => body.biz_opaque_callback_data)).size).toBe(4);
  expect(await statesOf(world, [queued, fresh])).toEqual(['sending', 'sending']);
});

test.each([1, 3])('a recipient’s limit with a burst of %d holds through a crash', async (burst) => {
  const world = await startWorld({ numbers: { shop: { pair: { burst, every: '10s' } } } });
  for (const _ of range(burst + 2)) await world.send();
  await world.advance('1s');
  await world.crash();
  await world.start();
  await world.advance('8s');
  expect(world.requests).toHaveLength(burst);
  await world.advance('3s');
  expect(world.requests).toHaveLength(burst + 1);
});

test('nothing more of a tenant’s leaves on a number from which it was removed', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 10 } } });
  await world.sendMany(100);
  await world.advance('1s');
  await world.reload({ numbers: { shop: { tenants: ['bank'] } } });
  await world.advance('100ms');
  const sent = world.requests.length;
  await world.advance('5s');
  expect(world.requests).toHaveLength(sent);
});

test('tenants take turns at the store, so one with thousands of calls waiting delays no other', async () => {
  const world = await startWorld();
  let answered = 0;
  const flood = range(3000).map((index) => world.send({ to: person(index), sendAt: LATER }).then(() => answered++));
  await code(world);
  expect(answered).toBeLessThan(600);
  await Promise.all(flood);
});
