import { expect, onTestFinished, test } from 'vitest';
import { NEVER_MS } from '../../src/core/message.js';
import { STORE_FORMAT } from '../../src/store/migrations/migrate.js';
import { openDatabase } from '../../src/store/open-database.js';
import {
  FOR_SHARE,
  FOR_UPDATE,
  GREATEST,
  indexedBy,
  inInts,
  inTexts,
  ListParam,
  listOfInts,
  rowsWithIds,
  sql,
} from '../../src/store/sql.js';
import { emptyStore, onPostgres } from '../support/store.js';
import { connect } from './connect.js';

// What every driver must do alike.

const LEASE = { account: 'text', node: 'text', epoch: 'int', released_at: 'int' };
const INSERT = { kind: 'insert', table: 'leases', columns: LEASE };
const ALL = sql`SELECT account, node, epoch, released_at FROM leases ORDER BY account`;

test('values come back as they went in, and text sorts by its bytes', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  const rows = [
    ['', 'NULL', 0, NEVER_MS],
    ['B "a", {b} \\ \'?\'', null, -1, Number.MAX_SAFE_INTEGER],
    ['a', 'ü 📦\n', 2 ** 32, -(2 ** 32) - 1],
  ];
  await commit(() => db.write(INSERT, rows.toReversed()));
  expect(await commit(() => db.tuples(ALL))).toEqual(rows);
  const one = sql`SELECT released_at - ${1} AS "beforeMs", '?' AS mark FROM leases WHERE account = ${''}`;
  expect(await commit(() => db.all(one))).toEqual([{ beforeMs: NEVER_MS - 1, mark: '?' }]);

  const bytes = Uint8Array.of(0, 92, 255);
  const chunks = { kind: 'insert', table: 'media_chunks', columns: { media: 'text', seq: 'int', bytes: 'bytes' } };
  await commit(() => db.write(chunks, [['m', 0, bytes]]));
  await commit(() => db.run(sql`INSERT INTO media_chunks VALUES (${'m'}, ${1}, ${bytes})`));
  const stored = await commit(() => db.tuples(sql`SELECT bytes FROM media_chunks`));
  expect(stored.map(([each]) => [...each])).toEqual([[...bytes], [...bytes]]);
});

test('the additions to SQL mean the same', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  await commit(async () => {
    await db.write(INSERT, [
      ['a', 'x', 1, 5],
      ['b', 'x', 2, 5],
    ]);
    const values = async (statement) => (await db.tuples(statement)).flat();
    expect(await values(sql`SELECT epoch FROM leases WHERE account ${inTexts(['b', 'c'])} ${FOR_UPDATE}`)).toEqual([2]);
    expect(await values(sql`SELECT account FROM leases WHERE NOT epoch ${inInts([2])} ${FOR_SHARE}`)).toEqual(['a']);
    expect(await values(sql`SELECT account FROM leases WHERE epoch ${inInts([])}`)).toEqual([]);
    expect(await values(sql`SELECT ${GREATEST}(list.value, ${2}) FROM ${listOfInts([1, 3])}`)).toEqual([2, 3]);
    expect(await values(sql`SELECT SUM(epoch), COUNT(*), MAX(epoch) > 1 FROM leases`)).toEqual([3, 2, 1]);
    expect(await values(sql`SELECT id FROM messages ${indexedBy('messages_by_stream')} WHERE stream = 1`)).toEqual([]);
    expect(await values(sql`SELECT stream FROM ${rowsWithIds('messages', new ListParam('int', [1]))}`)).toEqual([]);
  });
});

test('a write takes effect as if row by row, also when a key comes twice', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  const add = { ...INSERT, onConflict: '(account) DO UPDATE SET epoch = leases.epoch + excluded.epoch' };
  const rename = { kind: 'update', table: 'leases', columns: { node: 'text', account: 'text' } };
  await commit(async () => {
    await db.write(
      add,
      [1, 2, 4].map((n) => ['a', null, n, 0]),
    );
    await db.write(
      { ...INSERT, onConflict: 'DO NOTHING' },
      [1, 2].map((n) => ['b', null, n, 0]),
    );
    await db.write(
      rename,
      ['first', 'last'].map((node) => [node, 'a']),
    );
  });
  expect(await commit(() => db.tuples(ALL))).toEqual([
    ['a', 'last', 7, 0],
    ['b', null, 1, 0],
  ]);
});

test('a write that fails takes its transaction with it, and the connection goes on', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  const error = await commit(async () => {
    await db.write(INSERT, [['a', null, 1, 0]]);
    await db.write(INSERT, [['b', null, null, 0]]);
  }).catch((thrown) => thrown);
  expect(error.message).toMatch(/null/i);
  expect([db.isOutage(error), db.isTransient(error)]).toEqual([false, false]);
  expect(await commit(() => db.tuples(ALL))).toEqual([]);
});

test('only statements that change something count as writes', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  await commit(async () => {
    await db.write(INSERT, []);
    expect([await db.run(sql`DELETE FROM leases`), db.writes]).toEqual([0, 0]);
    await db.write(INSERT, [['a', null, 1, 0]]);
    expect([await db.run(sql`DELETE FROM leases`), db.writes]).toEqual([1, 2]);
  });
});

test('ids rise, through a rollback and a restart', async () => {
  const location = await emptyStore({ bare: true });
  const first = await openDatabase(location);
  await first.begin();
  const ids = await first.nextIds('messages', 3);
  await first.rollback();
  await first.begin();
  ids.push(...(await first.nextIds('messages', 0)), ...(await first.nextIds('messages', 2)));
  await first.commit([]);
  await first.close();
  const { db, commit } = await connect(location);
  ids.push(...(await commit(() => db.nextIds('messages', 1))));
  expect(ids).toHaveLength(6);
  expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
});

test('a store of a newer format is refused', async () => {
  const location = await emptyStore({ bare: true });
  const db = await openDatabase(location);
  await db.begin();
  await db.run(sql`UPDATE meta SET value = ${String(STORE_FORMAT + 1)} WHERE name = 'format'`);
  await db.commit([]);
  await db.close();
  await expect(openDatabase(location)).rejects.toThrow(`The store has format ${STORE_FORMAT + 1}`);
});

test('a write can take its rows’ ids from a sequence', async () => {
  const { db, commit } = await connect(await emptyStore({ bare: true }));
  const columns = { at: 'int', size: 'int', body: 'text' };
  const rows = Array.from({ length: 20 }, (_, index) => [index, 1, 'a']);
  const [before] = await commit(() => db.nextIds('events', 1));
  await commit(() => db.write({ kind: 'insert', table: 'staged_changes', columns, idsFrom: 'events' }, rows));
  const [after] = await commit(() => db.nextIds('events', 1));
  const between = sql`SELECT at, size, body FROM staged_changes WHERE id > ${before} AND id < ${after} ORDER BY id`;
  expect(await commit(() => db.tuples(between))).toEqual(rows);
});

// A machine that stalls for longer than the lock timeout would end the other one first.
if (onPostgres)
  test('a connection that gives way loses a deadlock, though the other has waited longer', { retry: 2 }, async () => {
    const { db, commit } = await connect(await emptyStore({ bare: true }));
    const other = await db.another({ givesWay: true });
    onTestFinished(() => other.close());
    await commit(() =>
      db.write(INSERT, [
        ['a', 'x', 1, 5],
        ['b', 'x', 2, 5],
      ]),
    );
    const lock = (on, account) => on.tuples(sql`SELECT epoch FROM leases WHERE account = ${account} ${FOR_UPDATE}`);
    await Promise.all([db.begin(), other.begin()]);
    await Promise.all([lock(db, 'a'), lock(other, 'b')]);
    const waiting = lock(db, 'b').catch((error) => error);
    await other.tuples(sql`SELECT 1 FROM pg_sleep(0.02)`);
    expect(other.isTransient(await lock(other, 'a').catch((error) => error))).toBe(true);
    expect(await waiting).toEqual([[2]]);

    // It does not starve behind slow commits.
    const timeouts = [];
    for (let tries = 0; tries < 3; tries++) {
      await other.rollback();
      await other.begin();
      timeouts.push(...(await other.tuples(sql`SHOW lock_timeout`))[0]);
    }
    expect(timeouts).toEqual(['25ms', '25ms', '300ms']);
  });
