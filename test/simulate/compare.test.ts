import { expect, test } from 'vitest';
import { compare } from '../../src/simulate/compare.js';
import { summarizeWaits } from '../../src/simulate/waits.js';
import { readWorkload } from '../../src/simulate/workload.js';
import { fairlane, scratchFile } from '../cli/run.js';

const BASE = { numbers: { main: { rate: 100 } }, tenants: { a: {}, b: {} } };
const campaign = (tenant, size, more) => ({ tenant, from: 'main', size, ...more });
const replies = (more) => ({ tenant: 'b', from: 'main', lane: 'interactive', every: '1s', for: '10s', ...more });
const read = (workload) => readWorkload(JSON.stringify({ ...BASE, ...workload }), 'workload.json');

test('replies overtake a campaign that first-in-first-out makes them wait for', () => {
  const [reply, bulk] = compare(read({ campaigns: [campaign('a', 6000)], traffic: [replies({ at: '1s' })] }), [
    'weighted',
    'fifo',
  ]);
  expect([reply.messages, bulk.messages]).toEqual([10, 6000]);
  expect(reply.results[0].maxMs).toBeLessThan(20);
  expect(reply.results[1].maxMs / 59_000).toBeCloseTo(1, 1);
});

test('a tenant of three times the weight finishes three times the work at the same time', () => {
  const workload = read({
    tenants: { a: { weight: 3 }, b: null },
    campaigns: [campaign('a', 3000), campaign('b', 1000)],
  });
  const [a, b] = compare(workload, ['weighted']).map(({ results }) => results[0].finishedAtMs);
  expect(a / b).toBeCloseTo(1, 1);
});

test('strict priority finishes a flood of replies sooner, at the cost of bulk', () => {
  const workload = read({ campaigns: [campaign('a', 200)], traffic: [replies({ burst: 1000, for: '1s' })] });
  const [reply, bulk] = compare(workload, ['weighted', 'strict']).map(({ results }) => results);
  expect(reply[1].finishedAtMs).toBeLessThan(reply[0].finishedAtMs);
  expect(bulk[1].p50Ms).toBeGreaterThan(bulk[0].p50Ms);
});

test('few slots and a slow provider limit the rate', () => {
  const workload = read({
    slots: 1,
    numbers: { main: { latency: '1s' } },
    campaigns: [campaign('a', 11, { at: '1m' })],
  });
  expect(compare(workload, ['weighted'])[0].results[0].finishedAtMs / 70_000).toBeCloseTo(1, 2);
});

test('percentiles are waits that happened', () => {
  expect(summarizeWaits(Array.from({ length: 200 }, (_, index) => 200 - index))).toEqual({
    p50Ms: 100,
    p99Ms: 198,
    maxMs: 200,
  });
});

test.each([
  [{}, /has no messages/],
  [{ campaigns: [campaign('c', 1)] }, /campaigns\[0\]\.tenant is "c"/],
  [{ traffic: [replies({ from: 'mian' })] }, /traffic\[0\]\.from .*"main"/],
  [{ traffic: [replies({ every: '0s' })] }, /traffic\[0\]\.every is 0s/],
  [{ traffic: [replies({ every: '1ms', for: '7d' })] }, /Keep to 1000000/],
  [{ campaigns: [campaign('a', 'many')] }, /campaigns\[0\]\.size/],
  [{ campains: [] }, /campaigns/],
  [{ lanes: { bulk: { ttl: '1h' } } }, /lanes\.bulk\.ttl/],
])('%j is refused', (workload, says) => {
  expect(() => read(workload)).toThrow(says);
});

test('the command runs its example under each policy, and refuses an empty file', async () => {
  const { data } = (await fairlane(['simulate', '--policy', 'strict', '--json'])).json();
  expect(data[0].results.map(({ policy }) => policy)).toEqual(['weighted', 'strict', 'fifo']);
  expect(await fairlane(['simulate', scratchFile('empty.yaml', '')])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^fairlane: /),
  });
});
