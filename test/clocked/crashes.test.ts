import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { person, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const journalsOf = ({ config: { store } }) =>
  readdirSync(dirname(store))
    .filter((name) => name.includes('-attempts-'))
    .map((name) => join(dirname(store), name));
const statesOf = (world, messages) => Promise.all(messages.map(async (each) => (await world.get(each)).state));
const alertsOf = ({ logs }) => logs.flatMap(({ alert }) => (alert?.kind === 'unknown_after_crash' ? alert : []));

/** One request is never written, one gets no answer, and one an answer that the store does not take. */
async function crashWithThreeOpen(options = {}) {
  let isFull = false;
  const wrapDatabase = (db) => {
    const commit = db.commit.bind(db);
    const full = () => Promise.reject(Object.assign(new Error('disk is full'), { code: 'SQLITE_FULL' }));
    return Object.assign(db, { commit: (...call) => (isFull ? full() : commit(...call)) });
  };
  const world = await startWorld({}, { wrapDatabase, ...options });
  world.answer = ({ to }) => ({ [person(1)]: 'stall', [person(2)]: 'hang' })[to];
  const messages = [];
  for (const index of [1, 2, 3]) messages.push(await world.send({ to: person(index), content: text('first') }));
  await world.advance('20ms');
  await world.send({ to: person(1), content: text('second') });
  isFull = true;
  await world.advance('50ms');
  await world.crash();
  isFull = false;
  world.answer = () => undefined;
  return { world, messages };
}

test('after a crash, what never left goes in its place, what was answered is accepted, and an alert counts the rest', async () => {
  const { world, messages } = await crashWithThreeOpen();
  const [journal] = journalsOf(world);
  await world.start();
  await world.advance('10s');
  expect(await statesOf(world, messages)).toEqual(['accepted', 'unknown', 'accepted']);
  expect((await world.get(messages[2])).providerId).toBe('wamid.1');
  expect(world.requests.map(({ to, body }) => [to, body.text.body])).toEqual([
    [person(2), 'first'],
    [person(3), 'first'],
    [person(1), 'first'],
    [person(1), 'second'],
  ]);
  expect(alertsOf(world)).toMatchObject([{ tenant: 'acme', count: 1 }]);

  expect(journalsOf(world)).not.toContain(journal);
  expect(readFileSync(journalsOf(world)[0], 'latin1')).not.toContain('wamid');
  await world.stop();
  expect(journalsOf(world)).toEqual([]);
});

const edit = (file, change) => writeFileSync(file, change(readFileSync(file, 'latin1')), 'latin1');

test.each([
  ['missing', (file) => rmSync(file)],
  ['cut short', (file) => truncateSync(file, 100_000)],
  ['zeroed', (file) => edit(file, (bytes) => '\0'.repeat(bytes.length))],
  ['from another boot', (file) => edit(file, (bytes) => bytes.replace(/"boot":"./, '"boot":"x'))],
  ['another node’s', (file) => edit(file, (bytes) => bytes.replace(/"node":"./, '"node":"x'))],
  ['a copy', (file) => [copyFileSync(file, `${file}.bak`), renameSync(`${file}.bak`, file)]],
  // On the real date, so that the file's times compare with those inside it.
  ['overwritten by its backup', (file) => sleep(500).then(() => edit(file, (bytes) => bytes)), () => new Date()],
])('a journal that is %s proves nothing', async (_, spoil, now) => {
  const { world, messages } = await crashWithThreeOpen({ now: now?.() });
  await spoil(journalsOf(world)[0]);
  await world.start();
  await world.advance('10s');
  expect(await statesOf(world, messages)).toEqual(['unknown', 'unknown', 'unknown']);
  expect(world.requests.filter(({ body }) => body.text.body === 'first')).toHaveLength(2);
  expect(alertsOf(world)).toMatchObject([{ count: 3 }]);
});

test('a torn answer is not believed', async () => {
  const { world, messages } = await crashWithThreeOpen();
  edit(journalsOf(world)[0], (bytes) => bytes.replace('wamid.1', 'wamid.7'));
  await world.start();
  await world.advance('10s');
  expect(await statesOf(world, messages)).toEqual(['accepted', 'unknown', 'unknown']);
});

test('an open attempt that cannot be read does not keep the node from sending', async () => {
  let unreadable = '';
  const wrapDatabase = (db) => {
    for (const method of ['all', 'tuples']) {
      const real = db[method].bind(db);
      db[method] = async (query, ...params) => {
        const call = JSON.stringify(query);
        if (!unreadable || !call.includes('FROM messages') || !call.includes(unreadable)) return real(query, ...params);
        throw Object.assign(new Error('database disk image is malformed'), { code: 'SQLITE_CORRUPT' });
      };
    }
    return db;
  };
  const world = await startWorld({}, { wrapDatabase });
  world.answer = () => 'hang';
  const [damaged, sound] = await world.sendMany(2);
  await world.advance('1s');
  await world.crash();
  unreadable = String(Number.parseInt(damaged.id.slice(4), 36));
  world.answer = () => undefined;
  await world.start();
  const later = await world.send();
  await world.advance('5s');
  expect(await statesOf(world, [sound, later])).toEqual(['unknown', 'accepted']);
});
