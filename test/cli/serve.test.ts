import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startMock } from '../../src/mock/index.js';
import { startDaemon } from '../support/daemon.js';
import { ACME_KEY, ADMIN_KEY, APP_SECRET, baseConfig, merge, person, SHOP_ID, text } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';
import { fairlane, scratchFile } from './run.js';

async function setUp(changes = {}) {
  const mock = await startMock();
  onTestFinished(() => mock.stop());
  const config = merge(baseConfig(join(scratchFolder(), 'fairlane.db'), mock.baseUrl), changes);
  const daemon = await startDaemon(config);
  const send = (key = ACME_KEY, to = person(1)) =>
    daemon.http('POST', '/v1/messages', { from: 'shop', to, content: text('My private words') }, key);
  const logged = (part) => expect.poll(() => daemon.logs.find(({ msg }) => msg.includes(part))).toBeDefined();
  return { mock, config, daemon, send, logged };
}

test('SIGTERM lets a request in flight finish, and its result is stored', async () => {
  const { mock, config, daemon, send } = await setUp();
  mock.intercept(() => ({ delayMs: 1000 }));
  mock.once('request', () => daemon.child.kill('SIGTERM'));
  const { body: message } = await send();
  expect(await daemon.exited).toBe(0);

  const again = await startDaemon(config);
  expect((await again.http('GET', `/v1/messages/${message.id}`)).body.state).toBe('accepted');
  expect(mock.requests).toHaveLength(1);
});

test('a Ctrl-C that arrives twice, as it does under npm, still drains', async () => {
  const { mock, daemon, send, logged } = await setUp();
  mock.intercept(() => ({ delayMs: 500 }));
  await send();
  daemon.child.kill('SIGINT');
  daemon.child.kill('SIGTERM');
  await logged('stopped');
  expect(await daemon.exited).toBe(0);
});

test('SIGHUP takes a new key and token', async () => {
  const { mock, config, daemon, send, logged } = await setUp();
  daemon.rewrite(merge(config, { tenants: { acme: { key: 'the-next-key' } }, accounts: { main: { token: 'next' } } }));
  daemon.child.kill('SIGHUP');
  await logged('reloaded');
  expect((await send()).status).toBe(401);
  expect((await send('the-next-key')).status).toBe(202);
  await expect.poll(() => mock.requests[0]?.token).toBe('next');
});

test('a bad file leaves the old settings running, and both ways of reloading say why', async () => {
  const { config, daemon, send, logged } = await setUp();
  daemon.rewrite(merge(config, { numbers: { shop: { rate: 'fast' } } }));
  daemon.child.kill('SIGHUP');
  await logged('refused');
  expect(daemon.logs.find(({ cause }) => cause).cause).toContain('numbers.shop.rate');
  expect(await daemon.http('POST', '/v1/reload')).toMatchObject({
    status: 400,
    body: { error: { code: 'invalid_config', issues: [{ path: 'numbers.shop.rate' }] } },
  });
  expect((await send()).status).toBe(202);
});

test('a second daemon on the same SQLite file is refused, and the first runs on', async () => {
  const { config, send } = await setUp();
  const second = await fairlane(['serve', '--config', scratchFile('second.json', config)]);
  expect(second.code).not.toBe(0);
  expect(second.stderr).toMatch(/^fairlane: .*another .*\n$/i);
  expect((await send()).status).toBe(202);
});

test('logs hold no secret, text or phone number, even at debug and when things go wrong', async () => {
  const { mock, config, daemon, send, logged } = await setUp({ logLevel: 'debug' });
  mock.configure({ webhook: { url: `${daemon.url}/webhooks/main`, appSecret: APP_SECRET } });
  await mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1), text: 'My private words' });
  mock.intercept(({ to }) => ({ [person(2)]: { error: 131026 }, [person(3)]: 'cut', [person(4)]: { error: 190 } })[to]);
  for (const index of [1, 2, 3, 4]) await send(ACME_KEY, person(index));
  await send('a-wrong-key');
  await expect.poll(() => mock.requests.length).toBeGreaterThanOrEqual(4);
  daemon.rewrite(JSON.stringify(config).replace('"token-main"', '"token-main'));
  daemon.child.kill('SIGHUP');
  await logged('refused');
  await daemon.signal('SIGTERM');

  const logs = JSON.stringify(daemon.logs);
  for (const secret of [ADMIN_KEY, ACME_KEY, APP_SECRET, 'a-wrong-key', 'token-main', 'private words', '447700900']) {
    expect(logs).not.toContain(secret);
  }
});

test('without a file, it points to init', async () => {
  expect(await fairlane(['serve'])).toMatchObject({ code: 1, stderr: expect.stringContaining('fairlane init') });
});
