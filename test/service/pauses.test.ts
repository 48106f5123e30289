import { expect, test } from 'vitest';
import { ACME_KEY, ADMIN_KEY, BANK_KEY, person, startRig, template } from '../support/rig.js';

const KINDS = {
  acme: { tenant: 'acme', from: 'shop' },
  bank: { tenant: 'bank', from: 'shop' },
  desk: { tenant: 'bank', from: 'desk' },
  code: { tenant: 'bank', from: 'desk', content: template('login_code') },
};

test('a pause stops what it names and nothing else, says so, and keeps the messages', async () => {
  const rig = await startRig();
  let next = 0;
  for (const [fields, stopped] of [
    [{ tenant: 'bank' }, ['bank', 'desk', 'code']],
    [{ number: 'shop' }, ['acme', 'bank']],
    [{ lane: 'bulk' }, ['acme', 'bank', 'desk']],
    [{ tenant: 'bank', number: 'desk', lane: 'bulk' }, ['desk']],
    [{}, Object.keys(KINDS)],
  ]) {
    const { id } = await rig.sender.pause(fields);
    const sent = {};
    for (const [kind, message] of Object.entries(KINDS))
      sent[kind] = await rig.send({ ...message, to: person(next++) });
    for (const kind of Object.keys(KINDS)) if (!stopped.includes(kind)) await rig.until(sent[kind], 'accepted');
    for (const kind of stopped) expect((await rig.get(sent[kind])).waiting).toEqual({ reason: 'paused', until: null });
    await rig.sender.resume(id);
    for (const kind of stopped) await rig.until(sent[kind], 'accepted');
  }
});

test('a pause stops a backlog in mid-flow, and survives a restart', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 40 } } });
  const messages = await rig.sendMany(300);
  await expect.poll(() => rig.mock.requests.length).toBeGreaterThan(5);
  const pause = await rig.sender.pause({ tenant: 'acme', note: 'Wrong prices' });
  const queued = (await rig.all({ state: 'queued' })).length;
  await rig.sender.stop();
  await rig.start();
  await rig.until(await rig.send({ tenant: 'bank' }), 'accepted');
  expect(await rig.all({ state: 'queued' })).toHaveLength(queued);
  expect((await rig.sender.explain(messages.at(-1).id)).summary).toMatch(/waiting for a pause to end/);
  expect((await rig.sender.status()).pauses).toEqual([pause]);
  await rig.reload({ numbers: { shop: { rate: 1000 } } });
  await rig.sender.resume(pause.id);
  await rig.until(messages.at(-1), 'accepted');
});

test('a tenant pauses only itself, sees only what stops it, and cannot end the admin’s pause', async () => {
  const rig = await startRig();
  const call = (key, method, path, body) => rig.http(method, `/v1/pauses${path}`, body, key);
  const make = async (key, body) => (await call(key, 'POST', '', body)).body;
  const own = await make(ACME_KEY, {});
  const onAcme = await make(ADMIN_KEY, { tenant: 'acme', note: 'Unpaid' });
  const onShop = await make(ADMIN_KEY, { number: 'shop', note: 'The bank is spamming' });
  await make(ADMIN_KEY, { number: 'desk' });
  await make(BANK_KEY, {});
  expect(own).toMatchObject({ tenant: 'acme', number: null, by: 'tenant' });
  const { data } = (await call(ACME_KEY, 'GET', '')).body;
  expect(new Set(data)).toEqual(new Set([own, onAcme, { ...onShop, note: null }]));

  const statuses = [
    await call(ACME_KEY, 'POST', '', { tenant: 'bank' }),
    await call(ACME_KEY, 'POST', '', { number: 'desk' }),
    await call(ADMIN_KEY, 'POST', '', { tenant: 'nobody' }),
    await call(ADMIN_KEY, 'POST', '', { tenants: 'acme' }),
    await call(ACME_KEY, 'DELETE', `/${onAcme.id}`),
    await call(BANK_KEY, 'DELETE', `/${own.id}`),
    await call(ACME_KEY, 'DELETE', `/${own.id}`),
    await call(ACME_KEY, 'DELETE', `/${own.id}`),
  ].map(({ status }) => status);
  expect(statuses).toEqual([403, 400, 400, 400, 403, 404, 200, 404]);
});
