import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../src/index.js';
import {
  ACME_KEY,
  BANK_KEY,
  callApi,
  EVENT_SECRET,
  person,
  recordingLogger,
  SHOP_ID,
  startReceiver,
  startRig,
  text,
} from '../support/rig.js';
import { onPostgres, scratchFolder } from '../support/store.js';
import { sql, tablesHolding } from '../support/tables.js';

const MESSAGE = { from: 'shop', to: person(1), content: text('Private words') };
const SECRETS_KEY = { secretsKey: 'secrets-key-for-tests' };
const refusal = (status, words) => ({ status, body: { error: { message: expect.stringContaining(words) } } });
const statusWith = async ({ sender }, key) => (await callApi(sender.url, 'GET', '/v1/messages', undefined, key)).status;

test('a key is shown once, stored hashed, and rotated with no gap', async () => {
  const rig = await startRig();
  const { status, body: old } = await rig.http('POST', '/v1/tenants/acme/keys', { label: 'till', role: 'full' });
  const next = await rig.sender.createKey('acme', { role: 'send' });
  expect([status, await statusWith(rig, old.key), await statusWith(rig, ACME_KEY)]).toEqual([201, 200, 200]);
  await rig.restart();
  await rig.reload({ slots: 100 });
  expect((await rig.http('GET', '/v1/tenants/acme/keys')).body.data).toEqual([
    { ...old, key: undefined, label: 'till', lastUsedAt: expect.any(String) },
    { ...next, key: undefined, role: 'send', lastUsedAt: null },
  ]);
  expect(await tablesHolding(rig.config.store, [old.key, next.key])).toEqual([]);

  expect((await rig.http('DELETE', `/v1/tenants/bank/keys/${old.id}`)).status).toBe(404);
  await rig.sender.revokeKey('acme', old.id);
  expect(await statusWith(rig, old.key)).toBe(401);
  expect((await rig.http('POST', '/v1/messages', MESSAGE, next.key)).body.tenant).toBe('acme');
  const graph = { messaging_product: 'whatsapp', to: person(2), ...text() };
  expect((await rig.http('POST', `/v25.0/${SHOP_ID}/messages`, graph, next.key)).status).toBe(200);
  expect(await rig.http('POST', '/v1/tenants/nobody/keys', {})).toMatchObject(refusal(404, 'no tenants.nobody'));
  expect(await rig.http('POST', '/v1/tenants/acme/keys', { role: 'root' })).toMatchObject(refusal(400, 'role'));
});

test('a read of events that is open when its key is revoked gives none', async () => {
  const rig = await startRig({ tenants: { acme: { events: {} } } });
  const { id, key } = await rig.sender.createKey('acme');
  const reading = rig.http('GET', '/v1/events?wait=20s&types=inbound', undefined, key);
  await expect.poll(async () => (await rig.sender.listKeys('acme')).data[0].lastUsedAt).not.toBeNull();
  await rig.sender.revokeKey('acme', id);
  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1), text: 'Private words' });
  expect(await reading).toMatchObject(refusal(401, 'revoked'));
});

test('a key’s last use is not written for each call', async () => {
  const rig = await startRig();
  const { key } = await rig.sender.createKey('acme');
  const stored = async () => (await sql(rig.config.store, `SELECT used_at FROM directory`))[0].used_at;
  await statusWith(rig, key);
  await expect.poll(stored).not.toBeNull();
  const first = await stored();
  await statusWith(rig, key);
  const [{ lastUsedAt }] = (await rig.sender.listKeys('acme')).data;
  expect(Date.parse(lastUsedAt)).toBeGreaterThan(Number(first));
  expect(await stored()).toBe(first);
});

test('the next tenant of a name gets neither the keys nor the audit log of the last', async () => {
  const rig = await startRig({ tenants: { outlet: {} } });
  await rig.sender.tenants.put('cafe', {});
  const keys = [await rig.sender.createKey('cafe'), await rig.sender.createKey('outlet')];
  await rig.sender.tenants.delete('cafe');
  delete rig.config.tenants.outlet;
  await rig.reload({});
  for (const { tenant, key } of keys) {
    expect(await statusWith(rig, key)).toBe(401);
    await rig.sender.tenants.put(tenant, {});
    expect(await statusWith(rig, key)).toBe(401);
  }
  expect((await rig.sender.listAudit({ tenant: 'cafe' })).data).toMatchObject([{ action: 'putTenant' }]);
});

test('PATCH changes only what is given, and a short new key is refused', async () => {
  const { url } = await startReceiver();
  const rig = await startRig(SECRETS_KEY);
  const key = 'cafe-key-for-tests-00001';
  await rig.sender.tenants.put('cafe', { key, weight: 3, rate: 5, events: { url, secret: EVENT_SECRET } });
  const patch = (change) => rig.http('PATCH', '/v1/tenants/cafe', change);

  expect((await patch({ rate: null, events: { batch: 10, previousSecret: EVENT_SECRET } })).body).toEqual({
    name: 'cafe',
    weight: 3,
    events: { url, batch: 10 },
    secrets: ['key', 'events.secret', 'events.previousSecret'],
  });
  expect((await patch({ events: { previousSecret: null } })).body.secrets).toEqual(['key', 'events.secret']);
  await Promise.all([patch({ weight: 4 }), patch({ dailyMessages: 9 })]);
  expect(await rig.sender.tenants.get('cafe')).toMatchObject({ weight: 4, dailyMessages: 9 });

  expect(await patch({ key: 'a' })).toMatchObject(refusal(400, 'short enough to guess'));
  expect(await patch({ wieght: 1 })).toMatchObject(refusal(400, 'weight'));
  expect(await rig.http('PUT', '/v1/tenants/bar', { key: 'a' })).toMatchObject(refusal(400, 'short enough to guess'));
  expect(await rig.http('PATCH', '/v1/tenants/acme', {})).toMatchObject(refusal(409, 'configuration file'));
  expect((await rig.http('PATCH', '/v1/tenants/bar', {})).status).toBe(404);
  expect(await statusWith(rig, key)).toBe(200);
  expect(await tablesHolding(rig.config.store, [EVENT_SECRET.slice(6)])).toEqual([]);
});

test('a PUT that leaves out `events` loses none: they wait for a URL', async () => {
  const receiver = await startReceiver();
  const rig = await startRig(SECRETS_KEY);
  const events = { url: receiver.url, secret: EVENT_SECRET };
  await rig.sender.tenants.put('cafe', { events });
  await rig.sender.numbers.put('till', { account: 'main', phoneNumberId: '200000000000009', tenants: ['cafe'] });
  await rig.sender.tenants.put('cafe', { key: 'cafe-key-for-tests-00001' });
  await rig.mock.customerWrites({ phoneNumberId: '200000000000009', from: person(1).slice(1) });
  await rig.sender.tenants.patch('cafe', { events });
  await expect.poll(() => receiver.posts.map(({ body }) => body.type)).toEqual(['inbound']);
});

test('a reload reads a token file again, and keeps the old token if it cannot', async () => {
  const tokenFile = join(scratchFolder(), 'token');
  writeFileSync(tokenFile, 'first\n');
  const rig = await startRig({ ...SECRETS_KEY, accounts: { main: { token: undefined, tokenFile } } });
  await rig.until(await rig.send(), 'accepted');
  writeFileSync(tokenFile, 'second\r\n');
  await rig.reload({});
  writeFileSync(tokenFile, '');
  await expect(rig.reload({})).rejects.toThrow('accounts.main.tokenFile does not hold a token');
  await rig.until(await rig.send(), 'accepted');
  expect(rig.mock.accepted.map(({ token }) => token)).toEqual(['first', 'second']);
  expect((await rig.sender.listAudit()).data).toMatchObject([
    { action: 'reload', details: { fields: ['accounts.main'] } },
  ]);
  const { baseUrl } = rig.mock;
  expect(await rig.http('PUT', '/v1/accounts/more', { tokenFile, baseUrl })).toMatchObject(refusal(400, 'tokenFile'));
});

test('the audit log says which key did what, and holds no secret, text or phone number', async () => {
  const rig = await startRig(SECRETS_KEY);
  const { id, key } = await rig.sender.createKey('acme', { label: 'night shift' });
  const call = async (...request) => (await rig.http(...request, key)).body;
  const pause = await call('POST', '/v1/pauses', { lane: 'bulk', note: `Private words for ${person(1)}` });
  await call('POST', '/v1/messages', MESSAGE);
  await call('POST', '/v1/messages/cancel', { dryRun: true });
  await call('POST', '/v1/messages/cancel', { to: person(1), reason: person(3).slice(1) });
  await call('POST', '/v1/messages/cancel', { to: person(1), from: 'shop' });
  await call('POST', '/v1/opt-outs', { from: 'shop', contacts: [person(1)] });
  await call('POST', '/v1/pauses', { tenant: 'bank' });
  await rig.http('DELETE', `/v1/pauses/${pause.id}`);
  await rig.http('PUT', '/v1/accounts/more', { token: 'private-token', baseUrl: rig.mock.baseUrl, rate: 50 });

  const { data } = await rig.sender.listAudit();
  const acme = { admin: false, key: id, keyLabel: 'night shift', tenant: 'acme' };
  expect(data.toReversed()).toMatchObject([
    { action: 'createKey', admin: true, key: null, tenant: 'acme', target: id },
    { ...acme, action: 'pause', target: pause.id, details: { lane: 'bulk' } },
    { ...acme, action: 'cancelMessages', details: { count: 0 } },
    { ...acme, action: 'cancelMessages', details: { from: 'shop', count: 1, fields: ['to'] } },
    { ...acme, action: 'addOptOuts', details: { contacts: 1 } },
    { action: 'resume', admin: true, key: 'adminKey', tenant: 'acme', target: pause.id, details: { lane: 'bulk' } },
    { action: 'putAccount', tenant: null, target: 'more', details: { rate: 50, fields: ['token', 'baseUrl'] } },
  ]);
  expect(JSON.stringify(data)).not.toMatch(/private|7700900|flk_/i);

  const first = await call('GET', '/v1/audit?limit=4', undefined);
  const rest = await call('GET', `/v1/audit?cursor=${first.next}`, undefined);
  expect([[...first.data, ...rest.data], rest.next]).toEqual([data.slice(1), null]);
  expect((await rig.http('GET', '/v1/audit', undefined, BANK_KEY)).body.data).toEqual([]);

  await sql(rig.config.store, 'UPDATE audit SET at = 0');
  await rig.reload({});
  expect((await rig.sender.listAudit()).data).toHaveLength(data.length - 1);
});

// SQLite has no second node.
if (onPostgres)
  test('a key that one node makes or revokes holds on the other', async () => {
    const rig = await startRig();
    const other = { sender: await start(rig.config, recordingLogger()) };
    onTestFinished(() => other.sender.stop());
    const { id, key } = await rig.sender.createKey('acme');
    await expect.poll(() => statusWith(other, key)).toBe(200);
    await expect.poll(async () => (await rig.sender.listKeys('acme')).data[0].lastUsedAt).not.toBeNull();
    await rig.sender.revokeKey('acme', id);
    await expect.poll(() => statusWith(other, key)).toBe(401);
  });
