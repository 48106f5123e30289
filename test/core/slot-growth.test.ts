import { expect, test } from 'vitest';
import { resizeSlots } from '../../src/core/slot-growth.js';

/** The size after each second. */
function sizes(wanted, bounds = { slots: 10, maxSlots: 50 }, slots = bounds.slots) {
  let size = { slots, changedAtMs: -Infinity, wantedAtMs: -Infinity };
  return wanted.map((isWanted, second) => {
    size = resizeSlots(size, isWanted, bounds, second * 1000);
    return size.slots;
  });
}
const times = (count, value) => Array(count).fill(value);

test('slots double each second that they are wanted, up to the limit', () => {
  expect(sizes([false, true, true, true, true])).toEqual([10, 20, 40, 50, 50]);
});

test('they halve after each ten calm seconds, down to the configured size', () => {
  expect(sizes([true, true, ...times(31, false)])).toEqual([20, ...times(10, 40), ...times(10, 20), ...times(12, 10)]);
});

test('being wanted at the limit puts the shrinking off', () => {
  expect(sizes([...times(30, true), ...times(10, false)]).slice(-2)).toEqual([50, 25]);
});

test('without maxSlots nothing grows, and new bounds apply at once', () => {
  expect(sizes([true, true], { slots: 10, maxSlots: 10 })).toEqual([10, 10]);
  expect(sizes([true], { slots: 2, maxSlots: 4 }, 50)).toEqual([4]);
});
