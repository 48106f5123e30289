import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { NUMBER, PHONE, rig, rigWithWebhooks, SECRET, template } from './rig.js';

const customer = { phoneNumberId: NUMBER, from: PHONE };

test('a send is followed by its statuses, in order', async () => {
  const { send, statuses } = await rigWithWebhooks();
  const { body } = await send({ biz_opaque_callback_data: 'job:1' });
  const common = { id: body.messages[0].id, recipient_id: '447700900123', biz_opaque_callback_data: 'job:1' };
  await expect.poll(statuses).toMatchObject(['sent', 'delivered', 'read'].map((status) => ({ ...common, status })));
});

test('statuses can come twice, shuffled, in one POST and ahead of the reply', async () => {
  const webhook = { duplicate: true, shuffle: true, perPost: 10, beforeReply: true };
  const { send, statuses, posts } = await rigWithWebhooks({}, webhook);
  await send();
  const names = statuses().map(({ status }) => status);
  expect(posts).toHaveLength(1);
  expect(names.toSorted()).toEqual(['delivered', 'delivered', 'read', 'read', 'sent', 'sent']);
  expect(names).not.toEqual(['sent', 'delivered', 'read', 'sent', 'delivered', 'read']);
});

test('late failures, silence, and statuses on demand', async () => {
  const { mock, send, statuses } = await rigWithWebhooks({}, { beforeReply: true, callbackDataOnFailed: false });
  mock.intercept(({ body }) => (body.recipient ? { silent: true } : { failLater: 131049 }));
  await send({ biz_opaque_callback_data: 'job:1' });
  await send({ to: undefined, recipient: 'BR.123' });
  expect(await mock.postStatus(mock.accepted[1], 'read')).toBe(200);
  const [failed, read, ...others] = statuses();
  expect(failed).toMatchObject({ status: 'failed', errors: [{ code: 131049 }] });
  expect(failed).not.toHaveProperty('biz_opaque_callback_data');
  expect(read).toMatchObject({ status: 'read', recipient_user_id: 'BR.123' });
  expect(read).not.toHaveProperty('recipient_id');
  expect(others).toEqual([]);
});

test('a webhook is escaped to ASCII and signed as sent', async () => {
  const { mock, posts, changes } = await rigWithWebhooks({}, { escapeSlashes: true });
  expect(await mock.customerWrites({ ...customer, text: 'é/👍', atMs: 5000, id: 'wamid.IN' })).toBe(200);
  const [{ raw, signature }] = posts;
  expect(raw).toContain('\\u00e9\\/\\ud83d\\udc4d');
  expect(signature).toBe(`sha256=${createHmac('sha256', SECRET).update(raw).digest('hex')}`);
  expect(changes()[0].value).toMatchObject({
    metadata: { phone_number_id: NUMBER },
    messages: [{ id: 'wamid.IN', from: '447700900123', timestamp: '5', text: { body: 'é/👍' } }],
  });
});

test('a webhook is retried until it gets a 200 or runs out of tries', async () => {
  const { mock } = await rigWithWebhooks({}, { retryDelaysMs: [1, 1] }, [500, 204, 500, 503]);
  expect(await mock.postWebhook('not JSON')).toBe(500);
  await expect.poll(() => mock.counts).toMatchObject({ webhooksPosted: 3, webhooksDropped: 1 });
  expect(await mock.postWebhook({})).toBe(503);
  await expect.poll(() => mock.counts).toMatchObject({ webhooksPosted: 5, webhooksAcknowledged: 1 });
});

test('the window opens for a day when the customer writes, under any alias', async () => {
  const { mock, send, failures } = await rigWithWebhooks({ enforceWindow: true }, { beforeReply: true });
  await mock.customerWrites({ ...customer, atMs: Date.now() - 25 * 3_600_000 });
  await send();
  await send(template('hello'));
  await mock.customerWrites({ ...customer, userId: 'GB.1' });
  await send();
  await send({ to: undefined, recipient: 'GB.1' });
  expect(failures()).toEqual([131047]);
  mock.configure({ refuseInReply: [131047] });
  expect((await send({ to: '+447700900999' })).code).toBe(131047);
});

test('a stop blocks marketing alone, until the customer resumes', async () => {
  const { mock, send, changes, failures } = await rigWithWebhooks({}, { beforeReply: true });
  const market = () => send(template('sale'), `${NUMBER}/marketing_messages`);
  await mock.setPreference({ ...customer, value: 'stop' });
  await market();
  await send();
  await mock.setPreference({ ...customer, value: 'resume' });
  await market();
  expect(changes()[0]).toMatchObject({ field: 'user_preferences', value: { user_preferences: [{ value: 'stop' }] } });
  expect(failures()).toEqual([131050]);
});

test('template and account events', async () => {
  const { mock, send, changes } = await rigWithWebhooks({}, { statuses: [] });
  const sale = { wabaId: '1', name: 'sale', language: 'en_GB' };
  await mock.templateEvent({ ...sale, event: 'PAUSED' });
  expect((await send(template('sale'))).code).toBe(132015);
  await mock.templateEvent({ ...sale, event: 'REINSTATED' });
  expect((await send(template('sale'))).status).toBe(200);
  await mock.accountEvent({ wabaId: '1', event: 'ACCOUNT_DELETED' });
  expect(changes()).toMatchObject([
    { field: 'message_template_status_update', value: { event: 'PAUSED', message_template_language: 'en-GB' } },
    { value: { event: 'REINSTATED' } },
    { field: 'account_update', value: { event: 'ACCOUNT_DELETED' } },
  ]);
});

test('nothing is posted with no receiver, or past a callback override', async () => {
  expect(await (await rig()).mock.customerWrites(customer)).toBe(0);
  const { mock } = await rigWithWebhooks({ numbers: { [NUMBER]: { callbackOverride: 'http://127.0.0.1/other' } } });
  expect(await mock.customerWrites(customer)).toBe(0);
  expect(mock.counts.webhooksPosted).toBe(0);
});
