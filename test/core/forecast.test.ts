import fc from 'fast-check';
import { expect, test } from 'vitest';
import { project } from '../../src/core/forecast.js';

const [HOUR, DAY] = [3_600_000, 86_400_000];
const NOW = Date.parse('2030-01-07T12:00:00Z');
const DAYTIME = { hours: { from: '09:00', to: '21:00' }, timeZone: 'Asia/Kolkata' };

function forecast(backlogs, { rate = 100, maxSteps = 20_000, ...limits } = {}) {
  const plain = { campaign: 1, number: 'shop', tenant: 'acme', weight: 1, fromMs: 0, countsTowardsDay: true };
  const numbers = new Map([['shop', { rate, limit: 'number_rate' }]]);
  const capacity = { numbers, accountRate: Infinity, dailyAllowance: Infinity, dailyUsage: [], ...limits };
  const all = backlogs.map((each) => ({ ...plain, deadlineMs: NOW + 30 * DAY, ...each }));
  const { finishesAtMs, ...rest } = project(1, all, capacity, NOW, maxSteps);
  return { afterMs: finishesAtMs - NOW, ...rest };
}

test('rows go at the rate, from when they are due', () => {
  expect(forecast([{ rows: 6000, fromMs: NOW + HOUR }])).toEqual({
    afterMs: HOUR + 60_000,
    willExpire: 0,
    limitedBy: 'number_rate',
  });
});

test('tenants share by weight, and more campaigns buy no more', () => {
  const rivals = [2, 3].map((campaign) => ({ campaign, tenant: 'bank', weight: 3, rows: 1e6 }));
  expect(forecast([{ rows: 1000 }, ...rivals]).afterMs).toBe(40_000);
});

test('a campaign gets one share, however many time zones it has', () => {
  expect(forecast([{ rows: 500 }, { rows: 500 }, { campaign: 2, rows: 1e6 }]).afterMs).toBe(20_000);
});

test('a tenant’s rate holds over all its numbers, and an account’s leaves a slow campaign its own', () => {
  const numbers = new Map(['shop', 'desk'].map((name) => [name, { rate: 100, limit: 'number_rate' }]));
  const rival = { campaign: 2, number: 'desk', rows: 1e6 };
  const paced = [{ rows: 100 }, rival].map((each) => ({ ...each, tenantRate: 10 }));
  expect(forecast(paced, { numbers })).toMatchObject({ afterMs: 20_000, limitedBy: 'quota' });
  const slow = [{ rows: 100, campaignRate: 5 }, rival];
  expect(forecast(slow, { numbers, accountRate: 40 })).toMatchObject({ afterMs: 20_000, limitedBy: 'quota' });
});

test('200,000 rows at 90,000 a day leave 20,000 when the offer ends in two days', () => {
  expect(forecast([{ rows: 200_000, deadlineMs: NOW + 2 * DAY }], { rate: 76, dailyAllowance: 90_000 })).toEqual({
    afterMs: 2 * DAY,
    willExpire: 20_000,
    limitedBy: 'daily_limit',
  });
});

test('a full day is waited for, but not by free-form rows', () => {
  const limits = { dailyAllowance: 100, dailyUsage: [[NOW + HOUR, 100]] };
  expect(forecast([{ rows: 100 }], limits).afterMs).toBe(HOUR + 1000);
  expect(forecast([{ rows: 100, countsTowardsDay: false }], limits).afterMs).toBe(1000);
  expect(forecast([{ rows: 100 }], { dailyAllowance: 0 }).willExpire).toBe(100);
});

test('a window closes for the night', () => {
  // It is 17:30 there: three and a half hours today, and half an hour tomorrow.
  expect(forecast([{ rows: 4 * 3600, window: DAYTIME }], { rate: 1 })).toMatchObject({
    afterMs: 16 * HOUR,
    limitedBy: 'send_window',
  });
});

test('with few steps to spend, the rest goes at the pace so far', () => {
  const long = [{ rows: 20 * 12 * 3600, window: DAYTIME }];
  expect(forecast(long, { rate: 1 }).afterMs).toBe(20 * DAY);
  expect(forecast(long, { rate: 1, maxSteps: 10 }).afterMs / DAY).toBeCloseTo(20, -1);
});

test('whatever the limits, it ends by the deadline and loses no more rows than it has', () => {
  const backlog = fc.record({
    rows: fc.integer({ min: 1, max: 1e7 }),
    window: fc.constantFrom(undefined, DAYTIME),
    fromMs: fc.constantFrom(0, NOW + DAY),
  });
  const limits = fc.record({
    rate: fc.constantFrom(0, 1, 80, 1000),
    dailyAllowance: fc.constantFrom(0, 250, 1e5, Infinity),
    maxSteps: fc.constantFrom(0, 5, 2000),
  });
  const property = fc.property(backlog, backlog, limits, (own, rival, capacity) => {
    const { afterMs, willExpire } = forecast([own, { ...rival, campaign: 2 }], capacity);
    return afterMs > 0 && afterMs <= 30 * DAY && willExpire >= 0 && willExpire <= own.rows;
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});
