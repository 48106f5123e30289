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
    handBack: vi.fn(),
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

test('without TLS, bulk gets its connections at once', () => {
  const { lent, ask } = startPool('http://127.0.0.1:1');
  ask(400);
  expect(lent).toHaveLength(400);
});

test('with it, bulk gets a quarter more in each step, in order, and an idle thread keeps no timer', () => {
  const { lent, ask, afterSteps } = startPool();
  ask(150);
  expect([lent.length, ...afterSteps(8)]).toEqual([16, 32, 48, 64, 80, 100, 125, 150, 150]);
  expect(lent.map(({ name }) => name)).toEqual(range(150));
  afterSteps(1);
  expect(vi.getTimerCount()).toBe(0);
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

test('those that have waited too long are handed back, and the pace holds', () => {
  const { lent, ask, afterSteps } = startPool();
  utilization = 0.9;
  const borrowers = ask(400);
  const handedBack = () => borrowers.filter(({ handBack }) => handBack.mock.calls.length > 0).length;
  afterSteps(9);
  expect(handedBack()).toBe(0);
  afterSteps(1);
  expect([lent.length, handedBack()]).toEqual([26, 374]);
});
