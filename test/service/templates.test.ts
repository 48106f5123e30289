import { expect, test } from 'vitest';
import {
  ACME_KEY,
  ADMIN_KEY,
  BANK_KEY,
  DESK_ID,
  person,
  range,
  SHOP_ID,
  startRig,
  template,
  WABA_ID,
} from '../support/rig.js';

const DESK_WABA = '100000000000002';
const APART = { [DESK_ID]: { wabaId: DESK_WABA } };
const BODY = [{ type: 'BODY', text: 'Your order has left.' }];
const NEW = { from: 'desk', name: 'left', language: 'en-gb', category: 'utility', components: BODY };

const eventsOf = async (rig, tenant, types) =>
  (await rig.sender.listEvents({ tenant, types })).data.map(({ data }) => data);

test('a tenant creates a template, hears of its approval, sends it and deletes it', async () => {
  const rig = await startRig(
    { tenants: { acme: { events: {} }, bank: { events: {} } } },
    { numbers: APART, templates: [] },
  );
  const call = (method, query, body?) => rig.http(method, `/v1/templates${query}`, body, BANK_KEY);
  const listed = async () => (await call('GET', '?from=desk')).body.data;
  const pending = {
    name: 'left',
    language: 'en_GB',
    category: 'UTILITY',
    status: 'PENDING',
    quality: null,
    components: BODY,
  };
  await rig.learnt();
  expect(await call('POST', '', NEW)).toMatchObject({ status: 201, body: pending });
  expect((await call('POST', '', { ...NEW, language: 'pt_BR' })).status).toBe(201);
  expect(await call('POST', '', NEW)).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining('already exists') } },
  });
  expect((await call('POST', '', { ...NEW, access_token: 'other' })).status).toBe(400);
  expect((await listed())[0]).toEqual(pending);

  const approval = { wabaId: DESK_WABA, name: 'left', language: 'en_GB', event: 'APPROVED' };
  await rig.mock.templateEvent(approval);
  await rig.mock.templateEvent(approval);
  await rig.mock.templateEvent({ ...approval, language: 'pt_BR', event: 'REJECTED', reason: 'INVALID_FORMAT' });
  await expect
    .poll(() => eventsOf(rig, 'bank', 'template'))
    .toMatchObject([
      { number: 'desk', name: 'left', language: 'en_GB', status: 'APPROVED', reason: null },
      { language: 'pt_BR', status: 'REJECTED', reason: 'INVALID_FORMAT' },
    ]);
  expect(await eventsOf(rig, 'acme', 'template')).toEqual([]);
  const content = { type: 'template', template: { name: 'left', language: { code: 'en-gb' } } };
  expect(await rig.until(await rig.send({ tenant: 'bank', from: 'desk', content }), 'accepted')).toMatchObject({
    category: 'utility',
  });

  expect((await call('DELETE', '?from=desk&name=left&language=pt-BR')).body).toEqual({ languages: ['pt_BR'] });
  expect(await listed()).toMatchObject([{ language: 'en_GB' }]);
  expect((await call('DELETE', '?from=desk&name=left&language=fr')).status).toBe(404);
  expect((await call('DELETE', '?from=desk&name=left')).body).toEqual({ languages: ['en_GB'] });
  expect(await listed()).toEqual([]);
});

test('where tenants share a WABA, they read its templates, and only the admin changes them', async () => {
  const templates = range(450).map((index) => ({ name: `offer_${index}`, language: 'en_GB', components: BODY }));
  const rig = await startRig({}, { templates });
  await rig.learnt();
  const asked = rig.mock.calls.length;
  expect((await rig.http('GET', '/v1/templates?from=shop', undefined, ACME_KEY)).body.data).toHaveLength(450);
  expect(rig.mock.calls).toHaveLength(asked);
  // The number desk is bank's alone, but its WABA is also that of shop.
  const change = async (key) => [
    (await rig.http('POST', '/v1/templates', NEW, key)).status,
    (await rig.http('DELETE', '/v1/templates?from=desk&name=offer_1', undefined, key)).status,
  ];
  expect(await change(BANK_KEY)).toEqual([403, 403]);
  expect(await change(ADMIN_KEY)).toEqual([201, 200]);
  expect((await rig.sender.listTemplates({ from: 'shop', name: 'offer_10' })).data).toHaveLength(1);
});

test.each(['hang', 190])('look-ups that %s delay neither the start, a send nor a campaign', async (lookUpFault) => {
  const rig = await startRig({}, { lookUpFault });
  await rig.until(await rig.send({ content: template() }), 'accepted');
  const { id } = await rig.sender.createCampaign({ name: 'Offer', tenant: 'acme', from: 'shop', content: template() });
  await rig.http('POST', `/v1/campaigns/${id}/recipients`, `phone\n${person(2)}\n`);
  expect((await rig.http('POST', `/v1/campaigns/${id}/start`, {})).status).toBe(200);
  expect(await rig.http('GET', '/v1/templates?from=shop')).toMatchObject({
    status: 502,
    body: { error: { code: 'provider_error' } },
  });
});

test('a number that is added is read at once, and shows in the status', async () => {
  const id = '200000000000009';
  const numbers = { [id]: { wabaId: '9', messagingLimit: 'TIER_2K', quality: 'YELLOW', coexistence: true } };
  const rig = await startRig({ secretsKey: 'a-long-key-for-stored-tokens' }, { numbers });
  await rig.sender.accounts.put('cafe', { token: 'token-cafe', baseUrl: rig.mock.baseUrl.replace('v25', 'v22') });
  await rig.sender.numbers.put('counter', { account: 'cafe', phoneNumberId: id, tenants: ['acme'] });
  const shown = async () => (await rig.http('GET', '/v1/status')).body.numbers.find(({ name }) => name === 'counter');
  await expect
    .poll(shown)
    .toMatchObject({ provider: { wabaId: '9', rate: 20, messagingLimit: 2000, quality: 'yellow', problem: null } });
  expect(await rig.sender.numbers.get('counter')).not.toHaveProperty('wabaId');
});

test('a template that turns red pauses its campaign', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 2 } } }, { templates: [{ name: 'offer', language: 'en_GB' }] });
  await rig.learnt();
  const { id } = await rig.sender.createCampaign({ name: 'Offer', tenant: 'acme', from: 'shop', content: template() });
  await rig.http('POST', `/v1/campaigns/${id}/recipients`, ['phone', ...range(200).map(person)].join('\n'));
  await rig.http('POST', `/v1/campaigns/${id}/start`, {});
  await rig.mock.templateEvent({ wabaId: WABA_ID, name: 'offer', language: 'en_GB', quality: 'RED' });
  await expect.poll(() => rig.sender.getCampaign(id)).toMatchObject({ state: 'paused' });
});

test('a removed partner and a callback override each raise an alert', async () => {
  const rig = await startRig({ tenants: { acme: { events: {} } } });
  await rig.learnt();
  await rig.mock.accountEvent({ wabaId: '999', event: 'PARTNER_REMOVED', waba_info: { waba_id: WABA_ID } });
  const override = (callbackOverride) => {
    rig.mock.configure({ numbers: { [SHOP_ID]: { callbackOverride } } });
    return rig.http('POST', `/v25.0/${WABA_ID}/subscribed_apps`, {}, 'token-main');
  };
  await override('https://desk.example/webhooks/whatsapp/+447700900100');
  await expect
    .poll(() => eventsOf(rig, 'acme', 'alert'))
    .toMatchObject([
      { kind: 'provider_notice', number: 'shop', message: expect.stringContaining('PARTNER_REMOVED') },
      { kind: 'callback_override', number: 'shop' },
    ]);
  await override('https://sender.example/webhooks/main');
  const shop = async () => (await rig.http('GET', '/v1/status')).body.numbers.find(({ name }) => name === 'shop');
  await expect.poll(shop).toMatchObject({ provider: { callbackOverridden: false } });
});

test('a message that the provider holds for assessment says so, and is not sent again', async () => {
  const rig = await startRig();
  rig.mock.intercept(() => ({ messageStatus: 'held_for_quality_assessment', silent: true }));
  const held = await rig.until(await rig.send({ content: template() }), {
    state: 'accepted',
    reason: 'held_for_quality_assessment',
  });
  expect(JSON.stringify((await rig.http('GET', `/v1/messages/${held.id}/explain`)).body)).toMatch(/assess/);
  await rig.mock.postStatus(rig.mock.accepted[0], 'delivered');
  await rig.until(held, { state: 'delivered', reason: null });
  expect(rig.mock.requests).toHaveLength(1);
});

test('on a shared account, only the admin’s status names a template of low quality', async () => {
  const rig = await startRig({}, { templates: [{ name: 'loan', language: 'en' }] });
  await rig.learnt();
  await rig.mock.templateEvent({ wabaId: WABA_ID, name: 'loan', language: 'en', quality: 'RED' });
  const alerts = async (key) => JSON.stringify((await rig.http('GET', '/v1/status', undefined, key)).body.alerts);
  await expect.poll(() => alerts(undefined)).toContain('template loan:en of number shop');
  await expect.poll(() => alerts(ACME_KEY)).toContain('a template of number shop');
});
