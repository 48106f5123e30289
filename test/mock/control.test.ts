import { expect, test } from 'vitest';
import { startMock } from '../../src/mock/index.js';
import { NUMBER, PHONE, rig, rigWithWebhooks } from './rig.js';

async function control(mock, command, body = undefined, headers = {}) {
  const init = body && { method: 'POST', body: JSON.stringify(body), headers };
  const response = await fetch(`${mock.url}/_mock/${command}`, init);
  return { status: response.status, body: await response.json() };
}

test('a mock can be driven over HTTP', async () => {
  const { mock, send } = await rigWithWebhooks();
  await control(mock, 'configure', { rate: 0 });
  await send();
  await control(mock, 'configure', { rate: null });
  await send();
  expect((await control(mock, 'counts')).body).toMatchObject({ requests: 2, accepted: 1, throttled: 1 });
  expect((await control(mock, 'ledger')).body.requests).toMatchObject([{ errorCode: 130429 }, { to: PHONE }]);
  expect((await control(mock, 'inbound', { phoneNumberId: NUMBER, from: PHONE })).body).toEqual({ status: 200 });
  await control(mock, 'reset', {});
  expect(mock.requests).toEqual([]);
});

test('the control routes refuse bad input and web pages, and change nothing', async () => {
  const { mock, send } = await rig();
  expect((await control(mock, 'configure', { rate: 0, latency: 5 })).body.error.message).toMatch(/latency is unknown/);
  expect((await control(mock, 'inbound', { phoneNumberId: NUMBER })).body.error.message).toMatch(/from, userId/);
  expect((await control(mock, 'configure', { rate: 0 }, { origin: 'https://example.com' })).status).toBe(403);
  expect((await control(mock, 'nothing')).status).toBe(404);
  expect((await send()).status).toBe(200);
});

test.each([
  [{ rate: 'fast' }, 'options.rate must be messages a second, such as 80.'],
  [{ rateAlgorithm: 'leaky' }, 'options.rateAlgorithm must be one of sliding, fixed, bucket.'],
  [{ webhook: { url: 'http://127.0.0.1' } }, 'options.webhook.appSecret is required.'],
  [{ faults: { cut: 5 } }, 'options.faults.cut'],
  [{ requireAppSecretProof: true }, 'Set options.appSecret'],
])('a wrong option is named: %j', async (options, message) => {
  await expect(startMock(options)).rejects.toThrow(message);
});

test('a port in use is reported', async () => {
  const { mock } = await rig();
  await expect(startMock({ port: Number(new URL(mock.url).port) })).rejects.toThrow('EADDRINUSE');
});
