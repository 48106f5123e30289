import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { NUMBER, PHONE, rig, SECRET, template } from './rig.js';

test('a send is answered in Meta’s shape and written in the ledger', async () => {
  const { mock, send } = await rig();
  const heard = [];
  mock.on('request', (entry) => heard.push(entry.wamid));
  const { body } = await send({ biz_opaque_callback_data: 'job:1' });
  expect(body).toEqual({
    messaging_product: 'whatsapp',
    contacts: [{ input: PHONE, wa_id: '447700900123' }],
    messages: [{ id: expect.stringMatching(/^wamid\./) }],
  });
  const wamid = body.messages[0].id;
  expect(mock.accepted).toMatchObject([
    { phoneNumberId: NUMBER, endpoint: 'messages', to: PHONE, token: 'good', callbackData: 'job:1', wamid },
  ]);
  expect(heard).toEqual([wamid]);
});

test('user ids, aliases, groups and numbers without a plus', async () => {
  const { send } = await rig({
    waIdOf: (digits) => digits.replace(/^52/, '521'),
    numbers: { [NUMBER]: { countryCodeWithoutPlus: '44' } },
  });
  const contactOf = async (fields) => (await send(fields)).body.contacts[0];
  expect(await contactOf({ to: undefined, recipient: 'BR.123' })).toEqual({ input: 'BR.123', user_id: 'BR.123' });
  expect((await contactOf({ to: '+52 55 1234 5678' })).wa_id).toBe('5215512345678');
  expect((await contactOf({ to: '12025550143' })).wa_id).toBe('4412025550143');
  expect((await send({ recipient_type: 'group', to: 'G1' })).body.messages[0].group_id).toBe('G1');
});

const content = (type, value) => ({ type, [type]: value });
const interactive = (type, action) => content('interactive', { type, body: { text: 'Pick' }, action });
const buttons = (count) => ({ buttons: Array(count).fill({ type: 'reply', reply: { id: 'a', title: 'A' } }) });
const rows = (count) => ({ title: 'S', rows: Array(count).fill({ id: 'r', title: 'R' }) });

test.each([
  ['the longest text', content('text', { body: '👍'.repeat(4096) }), undefined],
  ['an image', content('image', { link: 'https://example.com/a.png', caption: 'A' }), undefined],
  ['a location', content('location', { latitude: '53.8', longitude: -1.55 }), undefined],
  ['contacts', content('contacts', [{ name: { formatted_name: 'Shop' } }]), undefined],
  ['a removed reaction', content('reaction', { message_id: 'wamid.1', emoji: '' }), undefined],
  ['three buttons', interactive('button', buttons(3)), undefined],
  ['an unfamiliar interactive type', interactive('product', {}), undefined],
  ['over-long text', content('text', { body: 'a'.repeat(4097) }), 100],
  ['no product', { messaging_product: undefined }, 100],
  ['no recipient', { to: undefined }, 100],
  ['a user id in to', { to: 'BR.1234567890' }, 131009],
  ['an unknown type', { type: 'constructor' }, 100],
  ['no content', { type: 'image' }, 100],
  ['both id and link', content('image', { id: '1', link: 'https://example.com/a.png' }), 100],
  ['a caption on audio', content('audio', { id: '1', caption: 'A' }), 100],
  ['a quoting reaction', { ...content('reaction', { message_id: 'w' }), context: { message_id: 'w' } }, 100],
  ['four buttons', interactive('button', buttons(4)), 100],
  ['eleven rows', interactive('list', { button: 'Open', sections: [rows(6), rows(5)] }), 100],
  ['long callback data', { biz_opaque_callback_data: 'a'.repeat(513) }, 100],
  [
    'a line break in a parameter',
    template('a', [{ type: 'body', parameters: [{ type: 'text', text: 'a\nb' }] }]),
    132018,
  ],
])('request check: %s', async (_, fields, code) => {
  const { mock, send } = await rig();
  expect(await send(fields)).toMatchObject({ status: code ? 400 : 200, code });
  expect(mock.requests[0].errorCode).toBe(code);
  expect(mock.accepted).toHaveLength(code ? 0 : 1);
});

test('lengths can be counted in UTF-16 units, and the error names the field', async () => {
  const { send } = await rig({ lengthUnit: 'utf16' });
  const { body } = await send(content('text', { body: '👍'.repeat(2049) }));
  expect(body.error.error_data.details).toBe('text.body must be text of 1 to 4096 characters.');
});

test.each(['{', 'null', '[]', `{"a":"${'a'.repeat(2 ** 20)}"}`])('an unreadable body gets 100 (%#)', async (body) => {
  const { call } = await rig();
  expect((await call(`${NUMBER}/messages`, { method: 'POST', body })).body.error.error_data.details).toMatch(/JSON/);
});

test('a read receipt is not a send', async () => {
  const { mock, send } = await rig();
  const receipt = { to: undefined, type: undefined, text: undefined, status: 'read' };
  expect((await send({ ...receipt, message_id: 'wamid.1' })).body).toEqual({ success: true });
  expect((await send({ ...receipt, message_id: '1' })).code).toBe(131009);
  expect(mock.counts).toMatchObject({ requests: 0, receipts: 1 });
});

test('tokens come in the header or the query, with a proof when one is required', async () => {
  const { mock, send } = await rig({ tokens: ['other'] });
  expect(await send()).toMatchObject({ status: 401, code: 190 });
  expect((await send({}, `${NUMBER}/messages?access_token=other`, { headers: {} })).status).toBe(200);
  mock.configure({ tokens: undefined, requireAppSecretProof: true, appSecret: SECRET });
  expect((await send({}, undefined, { headers: {} })).code).toBe(190);
  expect((await send()).code).toBe(100);
  const proof = createHmac('sha256', SECRET).update('good').digest('hex');
  expect((await send({}, `${NUMBER}/messages?appsecret_proof=${proof}`)).status).toBe(200);
});

test('scripted errors, proxies and held messages', async () => {
  const { mock, send } = await rig();
  mock.intercept(() => ({ error: 80007, status: 429, subcode: 7, retryAfterSeconds: 3, headers: { 'x-a': 'b' } }));
  const { status, headers, body } = await send();
  expect([status, headers.get('retry-after'), headers.get('x-a')]).toEqual([429, '3', 'b']);
  expect(body.error).toMatchObject({ code: 80007, error_subcode: 7, is_transient: true });
  mock.intercept(() => 'html502');
  await expect(send()).rejects.toThrow(SyntaxError);
  expect(mock.counts).toMatchObject({ requests: 2, accepted: 0, throttled: 1 });
  mock.intercept(() => ({ messageStatus: 'paused', delayMs: 1 }));
  expect((await send()).body.messages[0].message_status).toBe('paused');
  mock.intercept(() => expect.unreachable('oops'));
  expect((await send()).body.error.error_data.details).toMatch(/oops/);
});

test('a cut send is accepted, and a hung one is not', async () => {
  const { mock, send } = await rig();
  mock.intercept(() => 'cut');
  await expect(send()).rejects.toThrow('fetch failed');
  mock.intercept(() => 'hang');
  const hung = expect(send()).rejects.toThrow('fetch failed');
  await expect.poll(() => mock.requests.length).toBe(2);
  await mock.stop();
  await hung;
  expect(mock.accepted).toEqual([mock.requests[0]]);
});

test('faults repeat from their seed', async () => {
  const { mock, send } = await rig({ seed: 7, faults: { errors: { 131000: 0.3 }, failLater: { 131026: 0.3 } } });
  async function run() {
    mock.reset();
    for (let sent = 0; sent < 30; sent++) await send();
    return mock.requests.map((entry) => entry.errorCode ?? entry.lateErrorCode ?? 200);
  }
  const first = await run();
  expect(new Set(first)).toEqual(new Set([200, 131000, 131026]));
  expect(await run()).toEqual(first);
  mock.configure({ seed: 8 });
  expect(await run()).not.toEqual(first);
});

test('the mock goes down and comes back on the same port', async () => {
  const { mock, send } = await rig();
  const { url } = mock;
  await mock.goDown();
  await expect(send()).rejects.toMatchObject({ cause: { code: 'ECONNREFUSED' } });
  await mock.comeBack();
  expect([mock.url, (await send()).status]).toEqual([url, 200]);
});
