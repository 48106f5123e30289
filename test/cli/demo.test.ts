import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { callApi } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';
import { fairlane, launch } from './run.js';

test('the demo ends by itself, and reports waits far below first-in-first-out', async () => {
  const result = await fairlane(['demo', '--duration', '3s', '--json']);
  const { campaign, urgent } = result.json();
  expect(result.code).toBe(0);
  expect(campaign).toMatchObject({ state: 'running', total: 50_000 });
  const played = urgent.filter(({ messages }) => messages > 0);
  expect(played).not.toEqual([]);
  for (const { measured, computedFifo } of played) expect(measured.maxMs).toBeLessThan(computedFifo.p50Ms);
});

test('a visitor sends a reply, causes throttling and gets a new campaign; Ctrl-C gives the summary and removes the store', async () => {
  const folder = scratchFolder();
  const demo = launch(['demo', '--duration', '5m'], { env: { TMPDIR: folder } });
  const [, url, key] = await demo.printed(/(http:\/\/127\.0\.0\.1:\d+)\/#key=(\w+)\n/);
  const call = (method, path, body) => callApi(url, method, path, body, key);
  expect(readdirSync(folder)).not.toEqual([]);

  expect((await callApi(url, 'POST', '/demo/reply', undefined, 'not-the-key')).status).toBe(401);
  const { body: reply } = await call('POST', '/demo/reply');
  expect(reply).toMatchObject({ lane: 'interactive', laneReason: 'reply' });
  await expect.poll(async () => (await call('GET', `/v1/messages/${reply.id}`)).body.state).toBe('delivered');

  expect((await call('POST', '/demo/throttle', { on: 'yes' })).status).toBe(400);
  await call('POST', '/demo/throttle', { on: true });
  expect((await call('GET', '/demo')).body).toEqual({ throttled: true });

  const running = async () => (await call('GET', '/v1/campaigns?state=running')).body.data;
  const [first] = await running();
  await call('POST', `/v1/campaigns/${first.id}/cancel`);
  await expect.poll(running).toMatchObject([{ total: 50_000 }]);

  const { code, stdout } = await demo.signal('SIGINT');
  expect(stdout).toMatch(/throttled.*What the replies and codes waited.*Computed, not run/s);
  expect([code, readdirSync(folder)]).toEqual([0, []]);
});
