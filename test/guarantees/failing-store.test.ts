import { expect, test } from 'vitest';
import { diskError, failingWrites } from '../support/faults.js';
import { person, range, template, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

/** Fails the Nth call to the database, counted from when it is armed. */
function failing(n, { afterwards = false } = {}) {
  const fault = { calls: -Infinity, happened: false, arm: () => Object.assign(fault, { calls: 0 }) };
  fault.wrapDatabase = (db) => {
    for (const method of afterwards ? ['commit'] : ['begin', 'commit', 'all', 'tuples', 'run', 'write']) {
      const real = db[method].bind(db);
      db[method] = async (...call) => {
        if (++fault.calls !== n) return real(...call);
        fault.happened = true;
        if (afterwards) await real(...call);
        // Some failures are the disk's, and some one statement's.
        throw afterwards || n % 2 === 0 ? diskError() : new Error('a statement failed');
      };
    }
    return db;
  };
  return fault;
}

/** As a careful caller does: the same call again, for as long as the refusal says that it may succeed. */
async function persistently(world, call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      expect(error).toMatchObject({ code: 'unavailable', retryable: true });
      await world.advance('100ms');
    }
  }
}

async function converse(fault) {
  const world = await startWorld(
    { lanes: { interactive: { retry: { first: '100ms' } } } },
    { latencyMs: 10, wrapDatabase: fault.wrapDatabase },
  );
  world.answer = () => (world.requests.length === 0 ? { error: 131000, status: 500 } : undefined);
  fault.arm();
  await persistently(world, () =>
    world.sender.recordInbound({ number: 'shop', from: person(1), messageId: 'wamid.IN1' }),
  );
  for (const part of ['one', 'two'])
    await persistently(world, () => world.send({ content: text(part), idempotencyKey: part }));
  const batch = range(2, 10).map((index) => ({
    tenant: 'acme',
    from: 'shop',
    to: person(index),
    content: template(),
    idempotencyKey: `row ${index}`,
  }));
  await persistently(world, () => world.sender.sendBatch(batch));
  await world.advance('900ms');
  await persistently(world, () => world.postStatus(world.accepted[0], 'read'));
  fault.calls = -Infinity;
  await world.advance('1s');

  expect(world.accepted.flatMap(({ body }) => body.text?.body ?? [])).toEqual(['one', 'two']);
  expect(world.accepted).toHaveLength(4);
  expect((await world.all()).map(({ state }) => state).sort()).toEqual(['accepted', 'accepted', 'accepted', 'read']);
  await world.crash();
}

test.each([
  ['call fails', false, 100],
  ['commit succeeds and says that it failed', true, 10],
])('whichever %s, every message goes once and in order', { timeout: 240_000 }, async (_, afterwards, atLeast) => {
  let n = 0;
  for (let fault = { happened: true }; fault.happened; ) {
    fault = failing(++n, { afterwards });
    await converse(fault).catch((error) => {
      throw new Error(`When call ${n} failed: ${error.message}`, { cause: error });
    });
  }
  expect(n).toBeGreaterThan(atLeast);
});

test('an attempt whose commit only seemed to fail is taken back, however long that takes, and its message goes', async () => {
  let phase = 'before';
  const wrapDatabase = (db) => {
    const [write, commit, tuples] = [db.write, db.commit, db.tuples].map((method) => method.bind(db));
    db.write = (statement, rows) => {
      if (phase === 'before' && statement.table === 'flights' && statement.kind === 'insert') phase = 'committing';
      return write(statement, rows);
    };
    db.commit = async (notices) => {
      await commit(notices);
      if (phase !== 'committing') return;
      phase = 'in doubt';
      throw diskError();
    };
    // The sweeps go on meanwhile, since they read no results.
    db.tuples = (query) =>
      phase === 'in doubt' && JSON.stringify(query).includes('results') ? Promise.reject(diskError()) : tuples(query);
    return db;
  };
  const world = await startWorld({}, { wrapDatabase });
  await world.sendMany(1);
  await world.advance('5s');
  expect([phase, world.requests.length]).toEqual(['in doubt', 0]);

  phase = 'after';
  await world.advance('5s');
  expect(world.requests).toHaveLength(1);
  expect(await world.all()).toMatchObject([{ state: 'accepted' }]);
});

test('on a full disk, intake refuses and sending stops; with room again, nothing is lost or repeated', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 80 } } });
  await world.sendMany(300);
  await world.advance('500ms');
  const [[pages]] = await world.sql('PRAGMA page_count');
  await world.sql(`PRAGMA max_page_count = ${pages}`);
  await expect(world.sendMany(500, {}, 5000)).rejects.toThrow(/unavailable \(database or disk is full\)/);
  expect(world.service.isReady).toBe(false);

  await world.advance('3s');
  const stoppedAt = world.requests.length;
  await world.advance('10s');
  expect(world.requests.length).toBe(stoppedAt);
  expect(stoppedAt).toBeLessThan(100);

  await world.sql('PRAGMA max_page_count = 1000000');
  await world.advance('5s');
  expect(world.service.isReady).toBe(true);
  expect(await world.all({ state: 'accepted' })).toHaveLength(300);
  expect(world.requests).toHaveLength(300);
});

test('a node whose disk takes no writes is not ready, though it still answers reads', async () => {
  let isFull = false;
  const world = await startWorld({}, { wrapDatabase: failingWrites(() => isFull && diskError()) });
  const earlier = await world.send({ to: person(1) });
  await world.advance('1s');
  isFull = true;
  await expect(world.send({ to: person(2) })).rejects.toMatchObject({ code: 'unavailable' });
  expect(await world.get(earlier)).toMatchObject({ state: 'accepted' });
  expect(world.service.isReady).toBe(false);
  isFull = false;
  await world.send({ to: person(2) });
  expect(world.service.isReady).toBe(true);
});
