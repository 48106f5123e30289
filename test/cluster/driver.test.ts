import { expect, test } from 'vitest';
import { openDatabase } from '../../src/store/open-database.js';
import { FOR_UPDATE, inTexts, sql } from '../../src/store/sql.js';
import { connect } from '../store/connect.js';
import { query } from '../support/postgres.js';
import { freePort } from '../support/programs.js';
import { person, range, startRig } from '../support/rig.js';
import { emptyStore } from '../support/store.js';
import { stall, untilWaiting } from './stall.js';

// What only the PostgreSQL driver has to do. test/store holds what both must.

const LOCK = sql`SELECT 1 FROM meta WHERE name = 'format' ${FOR_UPDATE}`;

test('nodes that start together migrate once', async () => {
  const url = await emptyStore({ bare: true });
  const nodes = await Promise.all(range(5).map(() => connect(url)));
  const ids = await Promise.all(nodes.map(({ db, commit }) => commit(() => db.nextIds('streams', 1))));
  expect(new Set(ids.flat()).size).toBe(5);
});

test('a broadcast of any size reaches the others after its commit, and not the sender', async () => {
  const url = await emptyStore({ bare: true });
  const [one, two] = [await connect(url), await connect(url)];
  const heard = [[], []];
  for (const [index, { db }] of [one, two].entries())
    db.listen(
      (items) => heard[index].push(...items),
      () => {},
    );
  const items = [{ twice: true }, { twice: true }, ...range(500).map((index) => ({ index, text: 'ü'.repeat(40) }))];

  await expect(
    one.commit(() => one.db.tuples(sql`SELECT nonsense`).catch(() => {}), [{ undone: true }]),
  ).rejects.toThrow();
  await one.commit(async () => {}, [...items, { tooLong: 'x'.repeat(8000) }]);
  await two.commit(async () => {}, [{ last: true }]);
  await expect.poll(() => heard).toEqual([[{ last: true }], items]);
});

test('connections that were ended come back, and the listener says that it may have missed something', async () => {
  const url = await emptyStore({ bare: true });
  const { db, commit } = await connect(url);
  const heard = [];
  db.listen(
    (items) => heard.push(...items),
    () => heard.push('missed'),
  );
  await query(
    url,
    'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
  );
  await expect.poll(() => heard).toEqual(['missed']);
  expect(await commit(() => db.tuples(sql`SELECT 1`))).toEqual([[1]]);
  await (await connect(url)).commit(async () => {}, [{ again: true }]);
  await expect.poll(() => heard).toEqual(['missed', { again: true }]);
});

test('a node that stalls in a transaction loses its locks, and its writes', async () => {
  const url = await emptyStore({ bare: true });
  const [stalled, waiting] = [await connect(url), await connect(url)];
  await stalled.db.begin();
  await stalled.db.run(sql`INSERT INTO meta VALUES ('late', '')`);
  await stalled.db.tuples(LOCK);
  await expect.poll(() => waiting.commit(() => waiting.db.tuples(LOCK))).toEqual([[1]]);
  expect(stalled.db.isTransient(await stalled.db.commit([]).catch((error) => error))).toBe(true);
  expect(await query(url, `SELECT 1 FROM meta WHERE name = 'late'`)).toEqual([]);
});

test('a caller sees nothing of a deadlock or a serialization failure', async () => {
  const rig = await startRig();
  await query(
    rig.config.store,
    `CREATE SEQUENCE tries;
    CREATE FUNCTION collide() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      CASE nextval('tries') WHEN 1 THEN RAISE deadlock_detected; WHEN 2 THEN RAISE serialization_failure; ELSE RETURN NEW; END CASE;
    END $$;
    CREATE TRIGGER collide BEFORE INSERT ON messages FOR EACH ROW EXECUTE FUNCTION collide()`,
  );
  await rig.until(await rig.send(), 'accepted');
  expect(await query(rig.config.store, 'SELECT last_value FROM tries')).toEqual([{ last_value: '3' }]);
  expect(rig.logs.filter(({ level }) => level === 'error')).toEqual([]);
});

test('commits wait for the disk even where the database says not to, and a read takes no transaction id', async () => {
  const url = await emptyStore({ bare: true });
  await query(url, `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET synchronous_commit = off`);
  const { db, commit } = await connect(url);
  const read = sql`SELECT current_setting('synchronous_commit'), pg_current_xact_id_if_assigned() FROM meta`;
  expect(await commit(() => db.tuples(read))).toEqual([['on', null]]);
});

test('text that PostgreSQL cannot hold is the caller’s fault', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  const read = commit(() => db.tuples(sql`SELECT 1 FROM meta WHERE name ${inTexts(['a\0b'])}`));
  await expect(read).rejects.toMatchObject({ code: 'invalid_request', message: expect.stringContaining('U+0000') });
});

test('an error says why the store cannot be opened, and never shows the password', async () => {
  const { host } = new URL(await emptyStore({ bare: true }));
  for (const [url, cause] of [
    [`postgres://postgres:hunter2@127.0.0.1:${await freePort()}/app`, 'ECONNREFUSED'],
    [`postgres://postgres:hunter2@${host}/absent`, 'database "absent" does not exist'],
    ['postgres://postgres:hunter2@127.0.0.1:port/app', 'ERR_INVALID_URL'],
  ]) {
    const { message } = await openDatabase(url).catch((error) => error);
    expect(message).toContain(cause);
    expect(message).not.toContain('hunter2');
  }
});

test('a reply and a batch are not held up by a bulk transaction that is waiting', async () => {
  const rig = await startRig();
  await rig.sender.recordInbound({ number: 'shop', from: person(1) });
  const { reached, release } = await stall(rig, 'flights');
  const bulk = await rig.send({ to: person(2) });
  await reached();

  await Promise.all([rig.send(), rig.sendMany(100, { sendAt: '2099-01-01T00:00:00Z' })]);
  await expect.poll(() => rig.mock.requests.map(({ to }) => to)).toEqual([person(1)]);
  await release();
  await rig.until(bulk, 'accepted');
});

test('a reply goes when the one before it is cancelled in the moment that it begins to wait', async () => {
  const rig = await startRig({ lanes: { interactive: { retry: { first: '5m', max: '5m' } } } });
  await rig.sender.recordInbound({ number: 'shop', from: person(1) });
  rig.mock.intercept(() => ({ error: 131000 }));
  const first = await rig.until(await rig.send(), { waiting: { reason: 'backoff' } });
  rig.mock.intercept();

  const { reached, release } = await stall(rig, 'results', { when: `NEW.reason = 'conversation'` });
  const second = rig.send();
  await reached();
  const cancelled = rig.sender.cancelMessage(first.id);
  await Promise.race([cancelled, untilWaiting(rig, 'transactionid')]);
  await release();
  await cancelled;
  await rig.until(await second, 'accepted');
});
