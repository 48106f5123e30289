import { expect, test } from 'vitest';
import { Concurrency } from '../../src/core/concurrency.js';
import { Chance } from '../../src/mock/chance.js';

/** The limits over 60 rounds with a backlog, against a server whose time depends on how many requests it has. */
function limitsAgainst(answerMs, concurrency = new Concurrency(2)) {
  return Array.from({ length: 60 }, () => {
    const { limit } = concurrency;
    for (let index = 0; index < limit; index++) concurrency.succeeded(answerMs(limit, index), Infinity);
    return limit;
  });
}

test('grows for a server that is slow but has room, also if its times vary', () => {
  expect(limitsAgainst(() => 400).slice(0, 9)).toEqual([2, 4, 8, 16, 32, 64, 128, 256, 512]);
  expect(limitsAgainst((_, index) => [10, 300, 50, 700][index % 4]).at(-1)).toBeGreaterThan(200);
});

test('stays near the workers of a server that queues the rest', () => {
  const limits = limitsAgainst((limit) => 100 * Math.ceil(limit / 8)).slice(10);
  expect(Math.min(...limits)).toBeGreaterThanOrEqual(6);
  expect(Math.max(...limits)).toBeLessThan(48);
});

test('with patience, grows only until a burst is taken in that time, or in five times that by a quick server', () => {
  const limitAfter = (answerMs) => {
    const concurrency = new Concurrency(2, 200);
    for (let answers = 0; answers < 1000; answers++) concurrency.succeeded(answerMs, 100);
    return concurrency.limit;
  };
  expect([1, 24, 30, 400].map(limitAfter)).toEqual([2, 3, 15, 200]);
});

test('a round of failures counts once, three rounds pause, and one success ends that', () => {
  const concurrency = new Concurrency(2);
  limitsAgainst(() => 10, concurrency);
  const { round } = concurrency;
  for (let index = 0; index < 100; index++) expect(concurrency.failed(round, true, 1)).toBe(0);
  expect(concurrency.limit).toBe(256);
  const pauses = Array.from({ length: 9 }, () => concurrency.failed(concurrency.round, true, 1));
  expect(pauses).toEqual([0, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  expect(concurrency.limit).toBe(1);
  concurrency.succeeded(10, 0);
  expect(concurrency.limit).toBe(2);
});

test('refusals call for pauses too, and bring the limit down to its least', () => {
  const concurrency = new Concurrency(16, 0, 1000);
  limitsAgainst(() => 10, concurrency);
  const pauses = Array.from({ length: 5 }, () => concurrency.failed(concurrency.round, false, 1));
  expect([pauses, concurrency.limit]).toEqual([[0, 0, 500, 1000, 1000], 16]);
});

test.each([11, 2222, 333_333])('grows for a server whose quick answers overtake its slow ones (seed %d)', (seed) => {
  const chance = new Chance(seed);
  const concurrency = new Concurrency(2);
  const open = [];
  let answers = 0;
  for (let nowMs = 0; nowMs < 20_000; answers++) {
    while (open.length < concurrency.limit) {
      const tookMs = chance.next() < 0.7 ? 500 : 50;
      open.push({ tookMs, endMs: nowMs + tookMs });
    }
    const { tookMs, endMs } = open.sort((a, b) => b.endMs - a.endMs).pop();
    nowMs = endMs;
    concurrency.succeeded(tookMs, Infinity);
  }
  // The greatest concurrency would give 28,000.
  expect(answers).toBeGreaterThan(18_000);
});
