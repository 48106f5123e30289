import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/store/open-database.js';
import { procedure } from '../../src/store/procedure.js';
import { Session } from '../../src/store/session.js';
import { Writers } from '../../src/store/writers.js';
import { emptyStore } from '../support/store.js';

test('a follow-up that an outage fails is made again', async () => {
  const db = await openDatabase(await emptyStore());
  const outage = new Error('the database is down');
  db.isOutage = (error) => error === outage;
  let tries = 0;
  const followUp = procedure(async () => {
    if (++tries === 1) throw outage;
  });
  const procedures = { test: { first: procedure(async (tx) => tx.later(followUp, undefined)) } };
  const writers = new Writers(db, await Session.open(db, 'node', []), { procedures }, () => {});
  onTestFinished(() => writers.close());
  writers.receive([[1, 'test', 'first', undefined, Date.now(), 0]]);
  await expect.poll(() => tries).toBe(2);
});
