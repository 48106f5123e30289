import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ProviderConnections } from '../../src/transport/provider-connections.js';
import { range } from '../support/rig.js';

// No request is made, so nothing connects.

let utilization = 0;

beforeEach(() => {
  utilization = 0;
  vi.useFakeTimers();
  performance.eventLoopUtilization = () => ({ utilization });
});
afterEach(() => vi.useRealTimers());

function startPool(origin = 'https://127.0.0.1:1') {
  const pool = new ProviderConnections(origin);
  const lent = [];
  const borrower = (name) => ({
    hasEnded: false,
    patientUntilMs: performance.now() + 1000,
    use: (connection) => lent.push({ name, connection }),
  });
  const ask = (count) => {
    const borrowers = range(count).map(borrower);
    pool.lendInTurn(borrowers);
    return borrowers;
  };
  const afterSteps = (count) => range(count).map(() => vi.advanceTimersByTime(100) && lent.length);
  return { pool, lent, borrower, ask, afterSteps };
}

test('bulk at an even pace, and any bulk without TLS, gets its connections at once', () => {
  const [secure, plain] = [startPool(), startPool('http://127.0.0.1:1')];
  for (const _ of range(10)) secure.ask(31);
  plain.ask(400);
  expect([secure.lent.length, plain.lent.length]).toEqual([310, 400]);
});

test('a burst gets a quarter more in each step, in order, and then the pace is lifted', () => {
  const { lent, ask, afterSteps } = startPool();
  ask(150);
  expect([lent.length, ...afterSteps(8)]).toEqual([16, 32, 48, 64, 80, 100, 125, 150, 150]);
  expect(lent.map(({ name }) => name)).toEqual(range(150));
  afterSteps(1);
  for (const _ of range(5)) ask(31);
  expect(lent).toHaveLength(305);
});

test('a busy thread opens few, and passes on those that come free, but not to a request that has timed out', () => {
  const { pool, lent, ask, afterSteps } = startPool();
  utilization = 0.9;
  const borrowers = ask(100);
  expect(afterSteps(2)).toEqual([17, 18]);
  borrowers[18].hasEnded = true;
  pool.giveBack(lent[0].connection);
  expect(lent.slice(18).map(({ name }) => name)).toEqual([19]);
  expect(lent[18].connection).toBe(lent[0].connection);
});

test('connections that have idled until they closed are opened again at the same pace', () => {
  const { pool, lent, ask, afterSteps } = startPool();
  ask(100);
  afterSteps(10);
  for (const { connection } of lent.splice(0)) pool.giveBack(connection);
  afterSteps(41);
  ask(100);
  expect(lent).toHaveLength(16);
});

test('an urgent request waits for nothing, and bulk does not take its connection', () => {
  const { pool, lent, borrower, ask } = startPool();
  ask(100);
  pool.lendUrgently(borrower('reply'));
  pool.giveBack(lent[16].connection);
  pool.lendUrgently(borrower('next reply'));
  expect(lent.slice(16).map(({ name }) => name)).toEqual(['reply', 'next reply']);
  expect(lent[17].connection).toBe(lent[16].connection);
});

test('no request waits past its patience, however busy the thread is', () => {
  const { ask, afterSteps } = startPool();
  utilization = 0.9;
  ask(400);
  expect(afterSteps(10).slice(-2)).toEqual([25, 400]);
});
