import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseId } from '../../src/core/ids.js';
import { inboxNumbers, inboxPrefix } from '../../src/store/sqlite/inbox-files.js';
import { transferStore } from '../../src/store/transfer.js';
import { diskError, failingWrites } from '../support/faults.js';
import { startWorld } from '../support/world.js';

const CONFIG = { tenants: { acme: { events: {} } }, numbers: { shop: { rate: 1000 } } };
/** One that goes alone, and then two full groups. */
const RUSH = 1 + 2 * 32;

function filesOf(world) {
  const prefix = inboxPrefix(world.config.store);
  return inboxNumbers(prefix).map((number) => prefix + number);
}
const inInbox = (world) => filesOf(world).flatMap((file) => readFileSync(file, 'utf8').match(/\n/g)).length;
const isOnDisk = (world, { to }) => filesOf(world).some((file) => readFileSync(file, 'utf8').includes(to.slice(1)));
const failingFor =
  (...messages) =>
  (table, rows) =>
    table === 'results' && messages.some(({ id }) => rows.flat().includes(parseId('msg', id))) && new Error('no');
const stored = async (world) => Object.fromEntries(await world.sql('SELECT state, COUNT(*) FROM results GROUP BY 1'));
const postAll = (world, status) => world.accepted.map((request) => world.postStatus(request, status));

/** A world whose messages have all been accepted. Its writes fail with whatever `faults.of` returns. */
async function startSent(count = RUSH) {
  const faults = { of: () => undefined };
  const wrapDatabase = failingWrites((table, rows) => faults.of(table, rows));
  const world = await startWorld(CONFIG, { wrapDatabase });
  const batch = await world.sendMany(count);
  await world.advance('2s');
  expect(await stored(world)).toEqual({ accepted: count });
  return { world, batch, faults };
}

/** Stops the clock when a rush of statuses has been answered, and not yet applied. */
async function rush(world) {
  await world.until(Promise.all(postAll(world, 'sent')));
  expect(inInbox(world)).toBe(RUSH - 1);
}

test('a rush of statuses is applied within 50 ms of its answers, unasked', async () => {
  const { world } = await startSent();
  await rush(world);
  await world.advance(51);
  expect(await stored(world)).toEqual({ sent: RUSH });
  expect(inInbox(world)).toBe(0);
});

test('a call sees every status that was answered before it', async () => {
  const { world, batch } = await startSent();
  await rush(world);
  const states = await Promise.all(batch.map(async ({ id }) => (await world.sender.getMessage(id)).state));
  expect(new Set(states)).toEqual(new Set(['sent']));
});

test('statuses keep their order, whether they pass through the inbox or not', async () => {
  // The last group is not full, and begins with the `read` of a message whose other statuses are in the inbox.
  const { world } = await startSent(320);
  const statuses = ['sent', 'delivered', 'read'];
  const posts = world.accepted.flatMap((request) => statuses.map((status) => world.postStatus(request, status)));
  await world.until(Promise.all(posts));
  await world.advance('1s');
  expect(await world.sql('SELECT COUNT(sent_at), COUNT(delivered_at), COUNT(read_at) FROM results')).toEqual([
    [320, 320, 320],
  ]);
  expect(await world.sql('SELECT SUM(size) FROM events')).toEqual([[4 * 320]]);
});

test('statuses that were answered survive a crash', async () => {
  const { world } = await startSent();
  await rush(world);
  await world.crash();
  await world.start();
  expect(await stored(world)).toEqual({ sent: RUSH });
  expect(inInbox(world)).toBe(0);
});

test('a stop leaves none in the inbox', async () => {
  const { world } = await startSent();
  await rush(world);
  await world.stop();
  expect(filesOf(world)).toEqual([]);
});

test('a crash may tear the last line, or come before an applied file is removed, and no event is made twice', async () => {
  const { world } = await startSent();
  await rush(world);
  const [file] = filesOf(world);
  const lines = readFileSync(file);
  await world.advance('1s');
  await world.crash();
  writeFileSync(file, `damaged\n${lines}`);
  appendFileSync(file, lines.subarray(0, 100));
  await world.start();
  await world.advance('1s');
  expect(await stored(world)).toEqual({ sent: RUSH });
  expect(await world.sql('SELECT SUM(size) FROM events')).toEqual([[2 * RUSH]]);
  expect(world.logs.filter(({ malformed }) => malformed)).toMatchObject([{ level: 'warn', malformed: 1 }]);
  expect(filesOf(world)).toEqual([]);
});

test('a store is not moved to PostgreSQL without them', async () => {
  const { world } = await startSent();
  await rush(world);
  await world.crash();
  const moving = transferStore({ from: world.config.store, to: 'postgres://127.0.0.1:1/fairlane' });
  await expect(moving).rejects.toThrow(`has statuses waiting in ${filesOf(world)[0]}. Start and stop fairlane`);
});

test('where the inbox cannot be written, a rush is answered once the store has it', async () => {
  const { world } = await startSent();
  world.inboxDisk = () => Promise.reject(new Error('no room'));
  await world.until(Promise.all(postAll(world, 'sent')));
  expect(await stored(world)).toEqual({ sent: RUSH });
  expect(world.logs.filter(({ cause }) => cause === 'no room')).toHaveLength(1);
});

test('a rush that cannot be stored is refused', async () => {
  const { world, faults } = await startSent();
  world.inboxDisk = () => Promise.reject(new Error('no room'));
  faults.of = diskError;
  const answers = await world.until(Promise.allSettled(postAll(world, 'sent')));
  expect(answers.map(({ reason }) => reason?.code)).toEqual(Array(RUSH).fill('unavailable'));
});

test('those that an outage keeps from being applied are applied after it', async () => {
  const { world, faults } = await startSent();
  await rush(world);
  faults.of = diskError;
  await world.advance('12s');
  // The inbox takes no more meanwhile.
  const answers = await world.until(Promise.allSettled(postAll(world, 'delivered')));
  expect(answers.map(({ reason }) => reason?.code)).toEqual(Array(RUSH).fill('unavailable'));
  expect(inInbox(world)).toBe(RUSH - 1);
  faults.of = () => undefined;
  await world.advance('6s');
  expect(await stored(world)).toEqual({ sent: RUSH });
});

test('one that always fails holds up no other, and is kept for the next start', async () => {
  const { world, batch, faults } = await startSent();
  faults.of = failingFor(batch[40]);
  await rush(world);
  await world.advance('1m');
  expect(await stored(world)).toEqual({ sent: RUSH - 1, accepted: 1 });
  expect(world.logs.filter(({ message }) => message.includes('could not be applied'))).toHaveLength(1);
  expect(inInbox(world)).toBe(1);

  // The next is refused, so the provider will post it again.
  const answers = await world.until(Promise.allSettled(postAll(world, 'delivered')));
  expect(answers.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['unavailable']);

  faults.of = () => undefined;
  await world.stop();
  await world.start();
  expect(await stored(world)).toEqual({ delivered: RUSH - 1, sent: 1 });
});

test('erasing a person reaches a status that is kept, and leaves the others for the next start', async () => {
  const { world, batch, faults } = await startSent();
  const [erased, other] = [batch[40], batch[41]];
  faults.of = failingFor(erased, other);
  await rush(world);
  await world.advance('1s');
  expect([erased, other].map((message) => isOnDisk(world, message))).toEqual([true, true]);

  faults.of = () => undefined;
  await world.until(Promise.all([1, 2].map(() => world.sender.eraseContact({ contact: erased.to }))));
  expect([erased, other].map((message) => isOnDisk(world, message))).toEqual([false, true]);
  expect(inInbox(world)).toBe(1);
  await world.stop();
  await world.start();
  expect(await stored(world)).toEqual({ sent: RUSH - 1, accepted: 1 });
  expect(filesOf(world)).toEqual([]);
});

test('erasing reaches a file that could not be cut down to the statuses that are kept', async () => {
  const { world, batch, faults } = await startSent();
  faults.of = failingFor(batch[40]);
  await rush(world);
  world.inboxDisk = () => Promise.reject(new Error('no room'));
  await world.advance('1s');
  world.inboxDisk = undefined;
  await world.until(world.sender.eraseContact({ contact: batch[41].to }));
  expect([batch[40], batch[41]].map((message) => isOnDisk(world, message))).toEqual([true, false]);
});

test('erasing first applies the files that an outage has left, and fails while it cannot', async () => {
  const { world, batch, faults } = await startSent();
  await rush(world);
  faults.of = (table) => table === 'staged_changes' && diskError();
  await world.advance(200);
  const erase = () => world.until(world.sender.eraseContact({ contact: batch[40].to }));
  await expect(erase()).rejects.toThrow('still to be applied');
  faults.of = () => undefined;
  await erase();
  expect(filesOf(world)).toEqual([]);
});

test('a file that the store has refused is not tried again before the disk has taken all of it', async () => {
  const { world, faults } = await startSent();
  const slowWrite = new Promise((resolve) => setTimeout(resolve, 8000));
  world.inboxDisk = () => slowWrite;
  const answers = Promise.all(postAll(world, 'sent'));
  await world.advance(10);
  faults.of = diskError;
  await world.advance(100);
  faults.of = () => undefined;
  await world.until(answers);
  await world.advance('6s');
  expect(await stored(world)).toEqual({ sent: RUSH });
});
