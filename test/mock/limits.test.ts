import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { NUMBER, PHONE, rig, rigWithWebhooks, template } from './rig.js';

/** The mock reads `performance.now()`, so these tests set the time, in milliseconds after a whole second. */
let clockMs = 0;
beforeEach(() => {
  clockMs = 0;
  const wholeSecond = 1000 - (performance.timeOrigin % 1000);
  vi.spyOn(performance, 'now').mockImplementation(() => wholeSecond + clockMs);
});
afterEach(() => vi.restoreAllMocks());

/** Sends ten at each time, and says how many of each ten were taken. */
async function takenAt(send, timesMs) {
  const taken = [];
  for (clockMs of timesMs) {
    const replies = await Promise.all(Array.from({ length: 10 }, () => send()));
    taken.push(replies.filter(({ status }) => status === 200).length);
  }
  return taken;
}

test.each([
  ['sliding', [4, 0, 4]],
  ['fixed', [4, 4, 0]],
  ['bucket', [4, 2, 2]],
])('a rate of 4 as %s', async (rateAlgorithm, expected) => {
  const { mock, send } = await rig({ rate: 4, rateAlgorithm });
  expect(await takenAt(send, [600, 1200, 1700])).toEqual(expected);
  expect(mock.counts.throttled).toBe(22);
  expect(mock.busiestSecond(NUMBER)).toBe(20);
});

test.each([
  ['bucket', [3, 1, 1, 1]],
  ['debt', [3, 0, 0, 3]],
])('the pair limit as %s', async (model, expected) => {
  const { send } = await rig({ pair: { model, burst: 3 } });
  expect(await takenAt(send, [0, 6100, 12_200, 18_300])).toEqual(expected);
  expect((await send()).code).toBe(131056);
  expect((await send({ to: '+447700900999' })).status).toBe(200);
});

test('refused sends can count against the rate', async () => {
  const { send } = await rig({ rate: 4, throttledUseRate: true });
  expect(await takenAt(send, [0, 600, 1200])).toEqual([4, 0, 0]);
});

test('inbound messages use a number’s own rate, which can be lifted', async () => {
  const { mock, send } = await rig({ numbers: { [NUMBER]: { rate: 1 } } });
  await mock.customerWrites({ phoneNumberId: NUMBER, from: PHONE });
  expect(await send()).toMatchObject({ status: 400, code: 130429 });
  expect((await send({}, '2/messages')).status).toBe(200);
  mock.configure({ numbers: { [NUMBER]: { rate: Infinity } } });
  expect((await send()).status).toBe(200);
});

test('receipts and marketing sends can share the rate, or not', async () => {
  const { mock, send } = await rig({ rate: 1, receiptsUseRate: true });
  await send({ status: 'read', message_id: 'wamid.1' });
  expect((await send(template('sale'), `${NUMBER}/marketing_messages`)).code).toBe(130429);
  mock.configure({ marketingSharesRate: false });
  expect((await send(template('sale'), `${NUMBER}/marketing_messages`)).status).toBe(200);
});

test('throttling can come as 429 with hints', async () => {
  const usageHeaders = { percent: 100, regainAccessMinutes: 2 };
  const { send } = await rig({ rate: 0, throttleStatus: 429, retryAfterSeconds: 5, usageHeaders });
  const { status, headers } = await send();
  expect([status, headers.get('retry-after')]).toEqual([429, '5']);
  expect(JSON.parse(headers.get('x-business-use-case-usage'))).toMatchObject({
    100000000000001: [{ call_count: 100, estimated_time_to_regain_access: 2 }],
  });
  expect((await send({ to: undefined })).status).toBe(400);
});

test('the daily limit counts distinct people outside a window, over a rolling day', async () => {
  const { mock, send, failures } = await rigWithWebhooks({ dailyRecipients: 1 }, { beforeReply: true });
  await mock.customerWrites({ phoneNumberId: NUMBER, from: '+447700900003' });
  for (const last of [1, 1, 2, 3]) await send({ to: `+44770090000${last}` });
  clockMs = 86_400_001;
  await send({ to: '+447700900002' });
  expect(mock.accepted.map((entry) => entry.lateErrorCode ?? 0)).toEqual([0, 0, 131048, 0, 0]);
  expect(failures()).toEqual([131048]);
});

test('without a ledger, the counts and the busiest second are still kept', async () => {
  const { mock, send } = await rig({ ledger: false });
  await takenAt(send, [0, 1500]);
  expect([mock.requests, mock.counts.accepted, mock.busiestSecond(NUMBER)]).toEqual([[], 20, 10]);
});
