import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Gatherer } from '../../src/runtime/gatherer.js';
import { range } from '../support/rig.js';

const COMMIT_MS = 2;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

beforeEach(() => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
});

/** Counts the calls that begin at each moment, and notes how long each was held. */
function watched() {
  const [gatherer, groups, waitsMs] = [new Gatherer(), new Map(), []];
  const call = (fromMs = Date.now()) =>
    gatherer.run(() => {
      groups.set(Date.now(), (groups.get(Date.now()) ?? 0) + 1);
      waitsMs.push(Date.now() - fromMs);
      return sleep(COMMIT_MS);
    });
  return { call, groups, waitsMs };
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
  expect(groups.size).toBeLessThan(110);
  expect(Math.max(...waitsMs)).toBeLessThanOrEqual(20);
});

test('a call that fails does not hold up the next', async () => {
  const gatherer = new Gatherer();
  await expect(gatherer.run(() => Promise.reject(new Error('no')))).rejects.toThrow('no');
  expect(await gatherer.run(async () => 'next')).toBe('next');
});
