import fc from 'fast-check';
import { expect, test } from 'vitest';
import { waitsOf } from '../../src/core/explain.js';
import { WAIT_REASONS } from '../../src/core/words.js';

const attempt = (startedAtMs, endedAtMs, waitedFor = 'turn') => ({ startedAtMs, endedAtMs, waitedFor });
const waits = ({ state = 'accepted', sendAtMs = 0, changes = [], downtimes = [], ...history }, nowMs = 1e6) => {
  const message = { state, createdAtMs: 0, sendAtMs, history: { ...history, changes: history.states } };
  return Object.fromEntries(waitsOf({ message, changes, downtimes, present: 'slots' }, nowMs));
};

test('a message’s own waits come before those of its stream, and time in flight is no wait', () => {
  const record = {
    sendAtMs: 100,
    attempts: [attempt(300, 350), attempt(1000, 1050)],
    waits: [['backoff', 350, 850]],
    changes: [[50, 'number_rate']],
  };
  expect(waits(record)).toEqual({ scheduled: 100, number_rate: 200 + 150, backoff: 500 });
});

test('a wait that no sample saw goes to the last obstacle', () => {
  expect(waits({ attempts: [attempt(40, 90, 'number_rate')] })).toEqual({ number_rate: 40 });
  expect(waits({ state: 'queued', attempts: [] }, 70)).toEqual({ slots: 70 });
});

test('the time between a failure and a requested retry is no wait', () => {
  const record = { attempts: [attempt(10, 20), attempt(5030, 5040)], states: [['queued', 5000]] };
  expect(waits(record)).toEqual({ turn: 40 });
});

test('a downtime replaces the rate and ends it, but a pause goes on through it', () => {
  const record = { attempts: [attempt(1000, 1001)], downtimes: [[200, 900]] };
  expect(waits({ ...record, changes: [[0, 'number_rate']] })).toEqual({ number_rate: 200, stopped: 700, turn: 100 });
  expect(waits({ ...record, changes: [[0, 'paused']] })).toEqual({ paused: 900, turn: 100 });
});

test('whatever is on record, the waits add up to the time spent queued', () => {
  const moment = fc.nat(3000);
  const reason = fc.constantFrom(...WAIT_REASONS);
  const inOrder = (entry, at) => fc.array(entry).map((entries) => entries.sort((a, b) => a[at] - b[at]));
  const anyRecord = fc.record({
    sendAtMs: moment,
    waits: inOrder(fc.tuple(reason, moment, moment), 1),
    changes: inOrder(fc.tuple(moment, fc.oneof(reason, fc.constant(''))), 0),
    downtimes: inOrder(fc.tuple(moment, moment), 0),
  });
  const addsUp = (record, steps) => {
    let nowMs = 0;
    const attempts = steps.map(([waitMs, flightMs]) => {
      nowMs += waitMs + flightMs;
      return attempt(nowMs - flightMs, nowMs);
    });
    const parts = Object.values(waits({ ...record, attempts }));
    expect(parts.every((ms) => ms > 0)).toBe(true);
    expect(parts.reduce((sum, ms) => sum + ms, 0)).toBe(steps.reduce((sum, [waitMs]) => sum + waitMs, 0));
  };
  fc.assert(fc.property(anyRecord, fc.array(fc.tuple(fc.nat(500), fc.nat(100))), addsUp), { seed: 6, numRuns: 300 });
});
