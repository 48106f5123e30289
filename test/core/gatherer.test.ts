import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Gatherer } from '../../src/runtime/gatherer.js';
import { range } from '../support/rig.js';

const COMMIT_MS = 2;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
});

/** Notes each group, and how long each call was held. */
function watched() {
  const [groups, waitsMs] = [[], []];
  const gatherer = new Gatherer((fromMs, isRush) => {
    groups.push({ size: fromMs.length, isRush });
    waitsMs.push(...fromMs.map((each) => Date.now() - each));
    return fromMs.map(() => sleep(COMMIT_MS));
  });
  return { call: () => gatherer.add(Date.now()), groups, waitsMs };
}

test.each([1, 8])('%d callers that each wait for their answer lose next to no time', async (callers) => {
  const { call, waitsMs } = watched();
  const startMs = Date.now();
  const calling = range(callers).map(async () => {
    for (const _ of range(100)) await call();
  });
  await vi.runAllTimersAsync();
  await Promise.all(calling);
  expect(waitsMs).toHaveLength(100 * callers);
  expect(Date.now() - startMs).toBeLessThanOrEqual(101 * COMMIT_MS + 20);
});

test('a steady stream goes in groups, and no call is held for over 20 ms', async () => {
  const { call, groups, waitsMs } = watched();
  for (const _ of range(1000)) {
    for (const _ of range(3)) void call();
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.runAllTimersAsync();
  expect(waitsMs).toHaveLength(3000);
  expect(groups.length).toBeLessThan(110);
  expect(groups.map(({ isRush }) => isRush)).not.toContain(true);
  expect(Math.max(...waitsMs)).toBeLessThanOrEqual(20);
});

test('it is a rush once a group fills before the last is answered, until the groups come apart again', async () => {
  const { call, groups } = watched();
  const burst = async (count, pauseMs) => {
    for (const _ of range(count)) void call();
    await vi.advanceTimersByTimeAsync(pauseMs);
  };
  await burst(1 + 32, 10);
  await burst(32, 10);
  await burst(5, 100);
  await burst(32, 100);
  expect(groups.slice(0, 4)).toEqual([
    { size: 1, isRush: false },
    { size: 32, isRush: true },
    { size: 32, isRush: true },
    { size: 5, isRush: false },
  ]);
  expect(groups.slice(4).map(({ isRush }) => isRush)).not.toContain(true);
});

test('a call that fails does not hold up the next', async () => {
  const gatherer = new Gatherer((group) => group.map((error) => (error ? Promise.reject(error) : Promise.resolve())));
  await expect(gatherer.add(new Error('no'))).rejects.toThrow('no');
  await expect(gatherer.add(undefined)).resolves.toBeUndefined();
});
