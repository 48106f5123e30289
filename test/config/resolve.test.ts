import { expect, test } from 'vitest';
import { hashKey } from '../../src/config/keys.js';
import { resolveAccount, resolveConfig, resolveNumber, resolveTenant } from '../../src/config/resolve.js';

const app = { appSecret: 's', verifyToken: 'v' };
const shop = { account: 'main', phoneNumberId: '200000000000001', tenants: ['acme'] };
const base = { accounts: { main: { token: 't' } }, numbers: { shop }, tenants: { acme: { key: 'hush-1' } } };

test('fills in the defaults', () => {
  const settings = resolveConfig({ ...base, apps: { only: app } });
  expect(settings).toMatchObject({ listen: undefined, slots: 512, maxSlots: 512, deliveredWaitMs: 30_000 });
  expect(settings.lanes.interactive).toEqual({
    weight: 3,
    reservedSlots: { fraction: 0.1 },
    ttlMs: 3_600_000,
    targetWaitMs: 2000,
    retry: { attempts: 10, firstMs: 500, maxMs: 120_000 },
    onUnknown: 'keep',
    promoteAfterMs: 10_000,
  });
  expect(settings.accounts.get('main')).toMatchObject({ app: 'only', baseUrl: 'https://graph.facebook.com/v25.0' });
  expect(settings.numbers.get('shop')).toMatchObject({
    rate: 80,
    reserve: { fraction: 0.05 },
    pair: { burst: 45, everyMs: 6000 },
  });
  expect(settings.tenants.get('acme').keyHash).toBe(hashKey('hush-1'));
  expect(resolveConfig({}).numbers.size).toBe(0);
});

test('a default gives way to what was written', () => {
  const { slots, lanes } = resolveConfig({
    maxSlots: 8,
    lanes: { bulk: { retry: { max: '1s' } }, critical: { retry: { first: '1m' } } },
  });
  expect([slots, lanes.bulk.retry.firstMs, lanes.critical.retry.maxMs]).toEqual([8, 1000, 60_000]);
});

test.each([
  ['localhost:0', 'localhost', 0],
  ['[::1]:8080', '::1', 8080],
  [9000, '127.0.0.1', 9000],
])('listens on %s', (listen, host, port) => {
  expect(resolveConfig({ listen, adminKey: 'k' }).listen).toEqual({ host, port });
});

test.each([
  [{ listen: '127.0.0.1:8080' }, 'adminKey is missing'],
  [{ listen: 'host:70000', adminKey: 'k' }, 'listen is not valid'],
  [{ adminKey: '' }, 'adminKey is empty'],
  [{ store: ':memory:' }, 'store is :memory:, but messages are always kept on disk'],
  [{ accounts: { main: {} } }, 'accounts.main.token is missing'],
  [{ accounts: { main: { tokenFile: '/no/such/file' } } }, 'accounts.main.tokenFile cannot be read (ENOENT)'],
  [{ accounts: { main: { tokenFile: '.' } } }, 'accounts.main.tokenFile does not hold a token'],
  [{ tenants: { acme: { events: { url: 'http://a.test' } } } }, 'tenants.acme.events.secret is missing'],
  [{ tenants: { acme: { events: { types: ['message.faild'] } } } }, 'Did you mean "message.failed"?'],
  [{ kafka: { brokers: ['a:1'], topics: [{ name: 'a', tenant: 'acne' }] } }, 'kafka.topics[0].tenant is "acne"'],
  [{ adminKey: 'hush-1' }, 'tenants.acme.key is the same as adminKey'],
  [{ tenants: { acme: { key: 'hush-1' }, b: { key: 'hush-1' } } }, 'tenants.b.key is the same as tenants.acme.key'],
  [{ numbers: { shop, again: shop } }, 'numbers.again.phoneNumberId is the same as numbers.shop.phoneNumberId'],
  [
    { numbers: { shop: { ...shop, account: 'constructor' } } },
    'not among the accounts. Add it, or use one that is, such as "main"',
  ],
  [{ numbers: { shop: { ...shop, tenants: ['acme', 'acme'] } } }, 'List each tenant once'],
  [
    { numbers: { shop: { ...shop, rate: 'fast' } } },
    'numbers.shop.rate is "fast". Write messages a second, such as 80',
  ],
  [{ numbers: { shop: { ...shop, reserve: '150%' } } }, 'numbers.shop.reserve is "150%"'],
  [{ numbers: { shop: { ...shop, phoneNumberId: 2e18 } } }, 'as digits in quotes'],
  [{ tenants: JSON.parse('{"__proto__":{}}') }, 'tenants.__proto__ is not a valid name'],
  [{ tenants: { acme: { defaultCountry: 'UK' } } }, 'such as GB'],
  [{ tenants: { acme: { events: { url: 'https://example.com', secret: 'hush!' } } } }, 'events.secret is not base64'],
  [{ accounts: { main: { token: 'hush\n' } } }, 'accounts.main.token is not valid'],
  [{ accounts: { main: { token: 't', baseUrl: 'https://a:hush@example.com' } } }, 'baseUrl is not valid'],
  [{ accounts: { main: { token: 't', appSecretProof: true } } }, "needs an app's secret"],
  [{ apps: { a: app, b: app } }, 'accounts.main.app is missing'],
  [{ slots: 16_385 }, 'from 1 to 16384'],
  [{ slots: 8, maxSlots: 4 }, 'maxSlots is 4'],
  [{ sendTimeout: '0s' }, 'from 1ms to 24h'],
  [{ retention: '99999999d' }, 'retention is 99999999d'],
  [{ store: 'mysql://u:hush@db/x' }, 'store is a URL of an unknown kind'],
  [{ rabbitmq: { url: 'amqp://u:hush@mq', queues: [{ name: 'q', tenant: 'x' }] } }, 'rabbitmq.queues[0].tenant is "x"'],
])('refuses %j and shows no secret', (change, message) => {
  const resolve = () => resolveConfig({ ...base, ...change });
  expect(resolve).toThrow(message);
  expect(resolve).toThrow(
    expect.objectContaining({ code: 'invalid_config', message: expect.not.stringContaining('hush') }),
  );
});

test('resolves 10,000 tenants on one number', () => {
  const names = Array.from({ length: 10_000 }, (_, index) => `t${index}`);
  const tenants = Object.fromEntries(names.map((name) => [name, { key: name }]));
  expect(resolveConfig({ ...base, tenants, numbers: { shop: { ...shop, tenants: names } } }).tenants.size).toBe(10_000);
});

test('an entry added alone resolves as it does in a file', () => {
  const settings = resolveConfig(base);
  expect(resolveTenant('acme', base.tenants.acme)).toEqual(settings.tenants.get('acme'));
  expect(resolveAccount('main', base.accounts.main, settings)).toEqual(settings.accounts.get('main'));
  expect(resolveNumber('shop', shop, settings)).toEqual(settings.numbers.get('shop'));
  expect(() => resolveNumber('shop', { ...shop, tenants: ['acne'] }, settings)).toThrow(
    'numbers.shop.tenants[0] is "acne"',
  );
  expect(() => resolveTenant('a/b', {})).toThrow('name is not valid');
});
