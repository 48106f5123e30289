import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { NUMBER, rig } from './rig.js';

function form(bytes, type = 'image/png', product = 'whatsapp') {
  const body = new FormData();
  body.set('file', new Blob([bytes], { type }), 'a.png');
  body.set('messaging_product', product);
  return { method: 'POST', body };
}
const image = (id) => ({ type: 'image', image: { id } });

test('an upload is hashed, and works on its own number until it is deleted', async () => {
  const { mock, call, send } = await rig();
  const bytes = Buffer.alloc(300_000, 'pixels');
  const sha256 = createHash('sha256').update(bytes).digest('hex');
  const { id } = (await call(`${NUMBER}/media`, form(bytes))).body;
  expect(mock.uploads).toMatchObject([{ id, phoneNumberId: NUMBER, filename: 'a.png', bytes: 300_000, sha256 }]);
  expect((await call(id)).body).toMatchObject({ mime_type: 'image/png', file_size: 300_000, sha256 });
  expect((await send(image(id))).status).toBe(200);
  expect((await send(image(id), '2/messages')).code).toBe(131009);
  expect((await call(id, { method: 'DELETE' })).body).toEqual({ success: true });
  expect([(await send(image(id))).code, (await call(id)).code]).toEqual([131009, 100]);
});

test('a lapsed id can fail late, and a made-up id fails only with strictMedia', async () => {
  const { mock, call, send } = await rig({ mediaLifetimeMs: 0, badMediaCode: 131053 });
  await send(image((await call(`${NUMBER}/media`, form('a'))).body.id));
  await send(image('1'));
  mock.configure({ strictMedia: true });
  await send(image('1'));
  expect(mock.accepted.map((entry) => entry.lateErrorCode)).toEqual([131053, undefined, 131053]);
});

const brokenOff = {
  method: 'POST',
  headers: { authorization: 'Bearer good', 'content-type': 'multipart/form-data; boundary=b' },
  body: '--b\r\ncontent-disposition: form-data; name="file"; filename="a"\r\n\r\nhalf',
};

test.each([
  [/500 KB/, form(Buffer.alloc(500_001), 'image/webp')],
  [/not supported/, form('a', 'image/gif')],
  [/messaging_product/, form('a', 'image/png', 'sms')],
  [/empty/, form('')],
  [/multipart/, { method: 'POST', body: '{}' }],
  [/whole/, brokenOff],
])('a bad upload is refused: %s', async (details, request) => {
  const { mock, call } = await rig({ kilobyte: 1000 });
  expect((await call(`${NUMBER}/media`, request)).body.error.error_data.details).toMatch(details);
  expect(mock.uploads).toEqual([]);
});

test('a number gives the fields that are asked for', async () => {
  const number = { throughputLevel: 'HIGH', status: 'DISCONNECTED', callbackOverride: 'https://example.com/hook' };
  const { call, send } = await rig({ numbers: { [NUMBER]: number } });
  expect((await call(`${NUMBER}?fields=throughput,health_status,webhook_configuration`)).body).toEqual({
    id: NUMBER,
    throughput: { level: 'HIGH' },
    health_status: { can_send_message: 'BLOCKED', entities: expect.any(Array) },
    webhook_configuration: { phone_number: 'https://example.com/hook' },
  });
  expect((await call(`${NUMBER}?fields=speed`)).code).toBe(100);
  expect((await call(NUMBER, { headers: {} })).code).toBe(190);
  expect((await send()).code).toBe(133010);
});

test('strictNumbers refuses unknown numbers and accounts', async () => {
  const numbers = { [NUMBER]: { wabaId: '1' } };
  const { call, send } = await rig({ strictNumbers: true, numbers, wabas: { 2: { subscribed: false } } });
  expect((await call('1/subscribed_apps')).body.data).toHaveLength(1);
  expect((await call('2/subscribed_apps')).body.data).toEqual([]);
  for (const reply of [await send({}, '3/messages'), await call('3'), await call('3/subscribed_apps')]) {
    expect(reply.body.error).toMatchObject({ code: 100, error_subcode: 33 });
  }
});
