import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../src/index.js';
import {
  ACME_KEY,
  ADMIN_KEY,
  callApi,
  EVENT_SECRET,
  person,
  range,
  recordingLogger,
  SHOP_ID,
  startReceiver,
  startRig,
  template,
} from '../support/rig.js';
import { onPostgres } from '../support/store.js';
import { sql, tablesHolding } from '../support/tables.js';

const KEY = 'cafe-key-for-tests-00001';
const TOKEN = 'token-of-the-cafe';
const TILL = { account: 'cafe', phoneNumberId: '200000000000009', tenants: ['cafe'] };
const MESSAGE = { from: 'till', to: person(1), content: template() };
const LATER = '2099-01-01T00:00:00Z';

async function onboard(tenant = {}) {
  const rig = await startRig({ secretsKey: 'secrets-key-for-tests' });
  await rig.sender.tenants.put('cafe', { key: KEY, ...tenant });
  await rig.sender.accounts.put('cafe', { token: TOKEN, baseUrl: rig.mock.baseUrl });
  await rig.sender.numbers.put('till', TILL);
  return rig;
}

const send = async (rig, message = {}) =>
  (await rig.http('POST', '/v1/messages', { ...MESSAGE, ...message }, KEY)).body;
const refusal = (status, words) => ({ status, body: { error: { message: expect.stringContaining(words) } } });

test('a business is onboarded without a file, and survives a reload and a restart', async () => {
  const receiver = await startReceiver();
  const rig = await onboard({ events: { url: receiver.url, secret: EVENT_SECRET } });
  await rig.until(await send(rig), 'accepted');
  await rig.reload({ slots: 100 });
  await rig.until(await send(rig), 'accepted');
  await rig.restart();
  await rig.until(await send(rig), 'accepted');

  expect(rig.mock.accepted).toMatchObject(range(3).map(() => ({ token: TOKEN, phoneNumberId: TILL.phoneNumberId })));
  await expect.poll(() => new Set(receiver.posts.map(({ body }) => body.data.id)).size).toBe(3);
  expect(await tablesHolding(rig.config.store, [KEY, TOKEN, EVENT_SECRET.slice(6)])).toEqual([]);
});

test('secrets are not read back, are kept when left out, and are removed by null', async () => {
  const { url } = await startReceiver();
  const rig = await onboard({ events: { url, secret: EVENT_SECRET } });
  const { body: tenant } = await rig.http('GET', '/v1/tenants/cafe');
  expect(tenant).toEqual({ name: 'cafe', events: { url }, secrets: ['key', 'events.secret'] });
  const account = await rig.sender.accounts.get('cafe');
  expect(account).toEqual({ name: 'cafe', app: 'main', baseUrl: rig.mock.baseUrl, secrets: ['token'] });

  expect((await rig.http('PUT', '/v1/tenants/cafe', { ...tenant, weight: 2 })).body).toEqual({ ...tenant, weight: 2 });
  await rig.sender.accounts.put('cafe', { ...account, rate: 50 });
  await rig.until(await send(rig), 'accepted');
  await rig.sender.accounts.put('cafe', { ...account, token: 'renewed' });
  await rig.until(await send(rig), 'accepted');
  expect(rig.mock.accepted.map(({ token }) => token)).toEqual([TOKEN, 'renewed']);

  expect(await rig.sender.tenants.put('cafe', { key: null })).toEqual({ name: 'cafe', secrets: [] });
  expect((await send(rig)).error.code).toBe('unauthorized');
});

test('the Graph route follows a change of token', async () => {
  const rig = await onboard();
  const body = { messaging_product: 'whatsapp', to: person(1), ...template() };
  const statusesWith = async (token) => [
    (await rig.http('POST', `/v25.0/${TILL.phoneNumberId}/messages`, body, token)).status,
    (await rig.http('GET', `/v25.0/${TILL.phoneNumberId}`, undefined, token)).status,
  ];
  expect(await statusesWith(TOKEN)).toEqual([200, 200]);
  await rig.sender.accounts.put('cafe', { token: 'renewed', baseUrl: rig.mock.baseUrl });
  expect(await statusesWith(TOKEN)).toEqual([401, 401]);
  expect(await statusesWith('renewed')).toEqual([200, 200]);
});

test('what clashes, refers to nothing or is still needed is refused', async () => {
  const rig = await onboard();
  const cases = [
    ['PUT', 'tenants/acme', {}, 409, 'defined in the configuration file'],
    ['DELETE', 'numbers/shop', undefined, 409, 'defined in the configuration file'],
    ['PUT', 'tenants/bar', { key: ACME_KEY }, 409, 'already that of tenants.acme'],
    ['PUT', 'tenants/bar', { key: KEY }, 409, 'already that of tenants.cafe'],
    ['PUT', 'tenants/bar', { key: ADMIN_KEY }, 409, 'already that of the admin'],
    ['PUT', 'numbers/bar', TILL, 409, 'already that of numbers.till'],
    ['PUT', 'numbers/bar', { ...TILL, phoneNumberId: SHOP_ID }, 409, 'already that of numbers.shop'],
    ['PUT', 'numbers/till', { ...TILL, account: 'caff' }, 400, 'such as "cafe"'],
    ['PUT', 'accounts/bar', {}, 400, 'accounts.bar.token is missing'],
    ['PUT', 'tenants/bar', { wieght: 1 }, 400, 'weight'],
    ['PUT', 'tenants/bar', [], 400, 'body'],
    ['PUT', 'tenants/a%00b', {}, 400, 'name'],
    ['GET', 'tenants/bar', undefined, 404, 'no tenants.bar'],
    ['DELETE', 'tenants/cafe', undefined, 409, 'numbers.till refers to'],
    ['DELETE', 'accounts/cafe', undefined, 409, 'numbers.till refers to'],
  ];
  for (const [method, path, body, status, words] of cases)
    expect(await rig.http(method, `/v1/${path}`, body)).toMatchObject(refusal(status, words));
  expect((await rig.http('GET', '/v1/tenants', undefined, KEY)).status).toBe(403);

  const { id } = await send(rig, { sendAt: LATER });
  expect(await rig.http('DELETE', '/v1/numbers/till')).toMatchObject(refusal(409, 'still has messages queued'));
  await rig.sender.cancelMessage(id);
  for (const path of ['numbers/till', 'accounts/cafe', 'tenants/cafe'])
    expect((await rig.http('DELETE', `/v1/${path}`)).status).toBe(200);
  expect((await send(rig)).error.code).toBe('unauthorized');
});

test('a tenant that reuses a name gets nothing of the one before', async () => {
  const rig = await onboard({ events: { url: (await startReceiver(() => 500)).url, secret: EVENT_SECRET } });
  const old = await rig.until(await send(rig, { idempotencyKey: 'order-1' }), 'accepted');
  const draft = await rig.sender.createCampaign({ tenant: 'cafe', name: 'Old', from: 'till', content: template() });
  await rig.sender.numbers.delete('till');
  await rig.sender.tenants.delete('cafe');
  expect(await tablesHolding(rig.config.store, [old.id])).toEqual([]);
  await rig.sender.tenants.put('cafe', { key: KEY });
  await rig.sender.numbers.put('till', TILL);

  const fresh = await rig.until(await send(rig, { idempotencyKey: 'order-1' }), 'accepted');
  const get = (path) => rig.http('GET', path, undefined, KEY);
  expect(fresh.id).not.toBe(old.id);
  expect((await get('/v1/messages')).body.data).toMatchObject([{ id: fresh.id }]);
  expect((await get(`/v1/messages/${old.id}`)).status).toBe(404);
  expect((await get(`/v1/campaigns/${draft.id}`)).status).toBe(404);
});

test('a tenant that reuses a name starts with fresh limits, and the opt-outs of the one before stay in force', async () => {
  const limits = { marketingGap: '1h', dailyMessages: 1 };
  const rig = await onboard(limits);
  const offer = (to) => rig.sender.sendBatch({ tenant: 'cafe', messages: [{ from: 'till', to, content: template() }] });
  const latest = async () => (await rig.all({ tenant: 'cafe' }))[0];
  const optOuts = (method) => rig.http(method, '/v1/opt-outs', { from: 'till', contacts: [person(2)] }, KEY);
  await offer(person(1));
  await rig.until(await latest(), 'accepted');
  await optOuts('POST');
  const rows = range(1200).flatMap((index) =>
    ['acme', 'cafe'].map((tenant) => `('${index}', '${tenant}', 1, 1, 9000000000000)`),
  );
  await sql(rig.config.store, `INSERT INTO marketing_sent VALUES ${rows}`);
  await sql(rig.config.store, `INSERT INTO fallbacks VALUES ('1', 'till', 'cafe', 1, 9000000000000)`);
  await rig.sender.numbers.delete('till');
  await rig.sender.tenants.delete('cafe');
  const left = await sql(rig.config.store, 'SELECT tenant FROM marketing_sent UNION ALL SELECT tenant FROM fallbacks');
  expect(left).toEqual(Array(1200).fill({ tenant: 'acme' }));

  await rig.sender.tenants.put('cafe', { key: KEY, ...limits });
  await rig.sender.numbers.put('till', { ...TILL, tenants: ['acme', 'cafe'] });
  await offer(person(1));
  await rig.until(await latest(), 'accepted');
  await optOuts('DELETE');
  const listed = await rig.http('GET', '/v1/opt-outs?from=till', undefined, ACME_KEY);
  expect(listed.body.data).toMatchObject([{ contact: null }]);
});

test('a number that its own business adds again still lists whose its opt-outs are', async () => {
  const rig = await onboard();
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(2)] });
  await rig.sender.numbers.delete('till');
  await rig.sender.numbers.put('till', TILL);
  expect((await rig.sender.listOptOuts({ from: 'till' })).data).toMatchObject([{ contact: person(2) }]);
});

test('a key is revoked between the slices of a deletion, and another entry waits for its end', async () => {
  const rig = await onboard();
  const { id } = await rig.sender.createKey('bank');
  const rows = range(5000).map((index) => `('${index}', 'cafe', 1, 1, 9000000000000)`);
  await sql(rig.config.store, `INSERT INTO marketing_sent VALUES ${rows}`);
  await rig.sender.numbers.delete('till');
  const ended = [];
  await Promise.all([
    rig.sender.tenants.delete('cafe').then(() => ended.push('deletion')),
    rig.sender.numbers.put('till', TILL).catch(() => ended.push('refusal')),
    rig.sender.revokeKey('bank', id).then(() => ended.push('revocation')),
  ]);
  expect(ended).toEqual(['revocation', 'deletion', 'refusal']);
});

test('a tenant that has left the file can be deleted, so that the next of its name gets nothing', async () => {
  const rig = await startRig();
  const without = rig.config;
  const withCafe = { tenants: { cafe: { key: KEY } }, numbers: { till: { ...TILL, account: 'main' } } };
  await rig.reload(withCafe);
  const { key } = await rig.sender.createKey('cafe');
  const { id } = await send(rig, { sendAt: LATER });
  await rig.sender.reload(without);
  expect(rig.logs).toContainEqual(expect.objectContaining({ level: 'warn', tenants: ['cafe'] }));
  expect(await rig.http('DELETE', '/v1/tenants/cafe')).toMatchObject(refusal(409, 'queued'));
  await rig.sender.cancelMessages({ tenant: 'cafe' });
  await rig.sender.tenants.delete('cafe');

  await rig.reload(withCafe);
  expect((await rig.http('GET', '/v1/messages', undefined, key)).status).toBe(401);
  expect((await rig.http('GET', `/v1/messages/${id}`, undefined, KEY)).status).toBe(404);
});

test('a late webhook does not queue a deleted tenant’s message again', async () => {
  const rig = await onboard();
  await rig.sender.numbers.put('till', { ...TILL, account: 'main' });
  const message = await rig.until(await send(rig), 'accepted');
  await rig.sender.numbers.patch('till', { tenants: ['acme'] });
  await rig.sender.tenants.delete('cafe');
  await rig.mock.postStatus(rig.mock.accepted[0], 'failed', { code: 131000 });
  expect(await rig.get(message)).toMatchObject({ state: 'skipped', reason: 'cancelled' });
});

test('a file that breaks a stored entry is refused on a reload, and reported at a start', async () => {
  const rig = await onboard();
  await rig.sender.numbers.put('till', { ...TILL, account: 'other' });
  const { other, ...accounts } = rig.config.accounts;
  const good = rig.config;
  rig.config = { ...good, accounts, numbers: { shop: good.numbers.shop } };
  await expect(rig.sender.reload(rig.config)).rejects.toThrow(/numbers.till was added through the API.*"other"/);
  await rig.until(await send(rig), 'accepted');

  await rig.restart();
  expect(rig.logs).toContainEqual(expect.objectContaining({ level: 'error', entry: 'numbers.till' }));
  expect((await rig.sender.numbers.get('till')).problem).toMatch('not among the accounts');
  await rig.sender.accounts.put('other', other);
  await rig.until(await send(rig), 'accepted');
});

test('an entry moves into the file with its history', async () => {
  const rig = await onboard();
  const { id } = await rig.until(await send(rig), 'accepted');
  rig.config.tenants.cafe = { key: KEY };
  await rig.restart();
  await rig.sender.tenants.delete('cafe');
  expect((await rig.http('GET', `/v1/messages/${id}`, undefined, KEY)).status).toBe(200);
  await rig.until(await send(rig), 'accepted');
});

test('a missing or wrong secretsKey is named', async () => {
  const bare = await startRig();
  await expect(bare.sender.accounts.put('cafe', { token: TOKEN })).rejects.toThrow('there is no secretsKey');
  const rig = await onboard();
  await rig.sender.stop();
  const startWith = (secretsKey) => start({ ...rig.config, secretsKey }, recordingLogger());
  await expect(startWith('another')).rejects.toThrow('secretsKey does not decrypt the stored accounts.cafe.token');
  await expect(startWith(undefined)).rejects.toThrow('secretsKey is missing');
});

test('lists come in pages', async () => {
  const rig = await startRig();
  await Promise.all(range(5).map((index) => rig.sender.tenants.put(`t${index}`, {})));
  await rig.sender.tenants.delete('t1');
  const { body: first } = await rig.http('GET', '/v1/tenants?limit=2');
  const second = await rig.sender.tenants.list({ limit: 2, cursor: first.next });
  expect([...first.data, ...second.data].map(({ name }) => name)).toEqual(['t0', 't2', 't3', 't4']);
  expect(second.next).toBeNull();
});

// SQLite has no second node.
if (onPostgres)
  test('another node follows, and of two that race for one key only one wins', async () => {
    const rig = await onboard();
    const other = await start(rig.config, recordingLogger());
    onTestFinished(() => other.stop());
    for (const round of range(5)) {
      const key = `contested-key-for-tests-${round}`;
      const puts = [rig.sender, other].map((node, index) => node.tenants.put(`t${round}-${index}`, { key }));
      expect((await Promise.allSettled(puts)).map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    }
    await rig.sender.tenants.put('cafe', { key: 'rotated-key-for-tests' });
    const statusWith = async (key) => (await callApi(other.url, 'POST', '/v1/messages', MESSAGE, key)).status;
    await expect.poll(() => statusWith('rotated-key-for-tests')).toBe(202);
    expect(await statusWith(KEY)).toBe(401);
  });
