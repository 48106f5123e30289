import { createHmac } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { describe, expect, test } from 'vitest';
import {
  ACME_KEY,
  APP_SECRET,
  DESK_ID,
  EVENT_SECRET,
  person,
  range,
  SHOP_ID,
  startReceiver,
  startRig,
  template,
  text,
} from '../support/rig.js';
import { onPostgres } from '../support/store.js';

const USER_ID = 'BR.1234567890123456';

function signed(value, { secret = APP_SECRET, app = 'main', phoneNumberId = SHOP_ID } = {}) {
  const body = JSON.stringify({
    entry: [
      { id: '1', changes: [{ field: 'messages', value: { metadata: { phone_number_id: phoneNumberId }, ...value } }] },
    ],
  });
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  return { app, body: Buffer.from(body), signature };
}

function post(rig, value, options = {}) {
  const { app, body, signature } = signed(value, options);
  return rig.http('POST', `/webhooks/${app}`, body, null, {
    'x-hub-signature-256': signature,
    'content-type': 'application/json',
  });
}

const statusOf = (entry, status, more) => ({
  id: entry.wamid,
  status,
  timestamp: '1798880400',
  biz_opaque_callback_data: entry.callbackData,
  ...more,
});

async function sendAccepted(rig, message) {
  const { id, providerId } = await rig.until(await rig.send(message), 'accepted');
  return { id, entry: rig.mock.accepted.find(({ wamid }) => wamid === providerId) };
}

describe('the door', () => {
  test('the handshake echoes the challenge for the right token only', async () => {
    const rig = await startRig();
    const shake = (token) =>
      rig.http(
        'GET',
        `/webhooks/main?hub.mode=subscribe&hub.verify_token=${token}&hub.challenge=<b>1158`,
        undefined,
        null,
      );
    const reply = await shake('verify-me');
    expect(reply).toMatchObject({ status: 200, body: '<b>1158' });
    expect(reply.headers.get('content-type')).toMatch(/^text\/plain/);
    expect((await shake('other')).status).toBe(403);
  });

  test('a secret vouches only for its own app’s numbers, and a number only for its own messages', async () => {
    const rig = await startRig({ apps: { second: { appSecret: 'second-secret', verifyToken: 'second-token' } } });
    const message = await sendAccepted(rig);
    const value = { statuses: [statusOf(message.entry, 'read')] };
    expect((await post(rig, value, { secret: 'second-secret' })).status).toBe(401);
    expect((await rig.http('POST', '/webhooks/main', '{}', null)).status).toBe(401);
    expect((await post(rig, value, { secret: 'second-secret', app: 'second' })).status).toBe(200);
    expect((await post(rig, value, { phoneNumberId: DESK_ID })).status).toBe(200);
    expect((await rig.get(message)).state).toBe('accepted');
    await post(rig, value);
    expect((await rig.get(message)).state).toBe('read');
  });
});

describe('statuses', () => {
  test('in every order, each twice, only advance the state', async () => {
    const rig = await startRig();
    const RANK = ['sent', 'delivered', 'read'];
    const changes = [];
    rig.sender.on('message', ({ id, state }) => RANK.includes(state) && changes.push([id, state]));
    for (const order of ['012', '021', '102', '120', '201', '210', '2']) {
      const message = await sendAccepted(rig);
      const expected = [];
      for (const rank of [...order, ...order].map(Number)) {
        await rig.mock.postStatus(message.entry, RANK[rank]);
        if (rank > RANK.indexOf(expected.at(-1))) expected.push(RANK[rank]);
        expect((await rig.get(message)).state).toBe(expected.at(-1));
      }
      expect(changes.flatMap(([id, state]) => (id === message.id ? [state] : []))).toEqual(expected);
    }
  });

  test('may come ahead of the HTTP reply, a failure without callback data too', async () => {
    const rig = await startRig(
      {},
      { statuses: ['sent', 'delivered'], webhook: { beforeReply: true, callbackDataOnFailed: false } },
    );
    rig.mock.intercept(({ to }) => (to === person(2) ? { failLater: 131026 } : undefined));
    await rig.until(await rig.send(), { state: 'delivered', attempts: [{ outcome: 'accepted' }] });
    await rig.until(await rig.send({ to: person(2) }), { state: 'failed', reason: 'not_on_whatsapp' });
    expect(rig.mock.requests).toHaveLength(2);
  });

  test('settle a message whose reply was lost, which is not sent again', async () => {
    const rig = await startRig();
    rig.mock.intercept(() => ({ cut: true, silent: true }));
    const message = await rig.until(await rig.send(), { state: 'unknown', providerId: null });
    await rig.mock.postStatus(rig.mock.accepted[0], 'delivered');
    expect(await rig.get(message)).toMatchObject({ state: 'delivered', providerId: rig.mock.accepted[0].wamid });
    expect(rig.mock.requests).toHaveLength(1);
  });

  test('of an old attempt do not touch the new one, but delivery overrides a failure', async () => {
    const rig = await startRig();
    const message = await sendAccepted(rig);
    const failOld = () => post(rig, { statuses: [statusOf(message.entry, 'failed', { errors: [{ code: 131053 }] })] });
    await failOld();
    expect(await rig.get(message)).toMatchObject({ state: 'failed', attempts: [{ error: { code: 131053 } }] });
    await rig.sender.retryMessage(message.id);
    await rig.until(message, { state: 'accepted', attempts: [{ outcome: 'rejected' }, { outcome: 'accepted' }] });
    await failOld();
    expect((await rig.get(message)).state).toBe('accepted');

    await rig.mock.postStatus(rig.mock.accepted[1], 'failed', { code: 131026 });
    await rig.mock.postStatus(rig.mock.accepted[1], 'sent');
    expect((await rig.get(message)).state).toBe('failed');
    await rig.mock.postStatus(rig.mock.accepted[1], 'delivered');
    expect(await rig.get(message)).toMatchObject({ state: 'delivered', reason: null });
  });

  test('give each failure its cause, and none of these is retried', async () => {
    const rig = await startRig();
    const actions = [{ error: 131026 }, { failLater: 131047 }, { failLater: 131049 }, 'html502'];
    rig.mock.intercept(({ to }) => actions[Number(to.at(-1))]);
    const messages = await rig.sendMany(4);
    const ends = [
      { reason: 'not_on_whatsapp' },
      { reason: 'window_closed' },
      { reason: 'marketing_limit' },
      { state: 'unknown' },
    ];
    for (const [index, end] of ends.entries()) await rig.until(messages[index], end);
    expect(rig.mock.requests).toHaveLength(4);
  });

  test('by the thousand, one malformed, are all taken while replies go and the event URL hangs', async () => {
    const receiver = await startReceiver(() => undefined);
    const rig = await startRig({
      numbers: { shop: { rate: 100_000 } },
      tenants: { acme: { events: { url: receiver.url, secret: EVENT_SECRET } } },
    });
    await rig.sendMany(1000);
    await expect.poll(() => rig.mock.accepted.length).toBe(1000);
    const entries = [...rig.mock.accepted];
    await rig.sender.recordInbound({ number: 'shop', from: person(1) });

    const flood = ['sent', 'delivered', 'read'].map((status) =>
      post(rig, { statuses: [{ status: 7 }, ...entries.map((entry) => statusOf(entry, status))] }),
    );
    await rig.until(await rig.send(), 'accepted');
    expect((await Promise.all(flood)).map(({ status }) => status)).toEqual([200, 200, 200]);
    expect(await rig.all({ state: 'read' })).toHaveLength(1000);
    expect(rig.logs).toContainEqual(expect.objectContaining({ level: 'warn', malformed: 1 }));
    expect(receiver.posts.length).toBeLessThan(10);
  });
});

test('a customer’s message is stored ahead of the statuses that came before it, in their webhook too', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 100_000 } }, tenants: { acme: { events: {} } } });
  await rig.sendMany(600);
  await expect.poll(() => rig.all({ state: 'accepted' })).toHaveLength(600);
  const statuses = (status) => rig.mock.accepted.map((entry) => statusOf(entry, status));
  const messages = (id) => [{ from: '447700900001', id, timestamp: '1798880400', type: 'text', text: { body: 'Hi' } }];
  const heard = [];
  rig.sender.on('event', ({ type }) => heard.push(type));

  await post(rig, { statuses: statuses('sent'), messages: messages('wamid.IN1') });
  const values = [...statuses('read').map((status) => ({ statuses: [status] })), { messages: messages('wamid.IN2') }];
  await Promise.all(values.map((value) => rig.sender.receiveWebhook(signed(value))));
  await expect.poll(() => heard).toHaveLength(1202);
  // One slice of statuses may have had its turn.
  expect(heard.indexOf('inbound')).toBeLessThan(300);
  // On PostgreSQL each has a connection of its own, so neither waits for the other.
  if (!onPostgres) expect(heard.lastIndexOf('inbound')).toBeLessThan(900);
});

describe('after: delivered', () => {
  const picture = { content: { type: 'image', image: { link: 'https://example.com/a.png' } } };

  test('waits for the status of the message before', async () => {
    const rig = await startRig({ deliveredWait: '10m' });
    const [, caption] = await Promise.all([rig.send(picture), rig.send({ after: 'delivered' })]);
    await rig.until(caption, { waiting: { reason: 'conversation', until: expect.any(String) } });
    await rig.mock.postStatus(rig.mock.accepted[0], 'sent');
    expect(await rig.get(caption)).toMatchObject({ state: 'queued', attempts: [] });
    await rig.mock.postStatus(rig.mock.accepted[0], 'read');
    await rig.until(caption, 'accepted');
  });

  test('goes at the time limit if no status comes', async () => {
    const rig = await startRig({ deliveredWait: '300ms' });
    const [, caption] = await Promise.all([rig.send(picture), rig.send({ after: 'delivered' })]);
    await rig.until(caption, 'accepted');
    expect(rig.mock.accepted[1].atMs - rig.mock.accepted[0].atMs).toBeGreaterThan(290);
  });
});

describe('contacts', () => {
  test('a user id is sent in `recipient`, and its status is applied', async () => {
    const rig = await startRig({}, { statuses: ['delivered'] });
    await rig.until(await rig.send({ to: USER_ID }), { state: 'delivered', to: USER_ID });
    expect(rig.mock.accepted[0].body).toMatchObject({ recipient: USER_ID });
    expect(rig.mock.accepted[0].body.to).toBeUndefined();
  });

  test('a reply, the recipient’s limit and a search find one person under every alias', async () => {
    const [dialled, waId] = ['+5531998765432', '553198765432'];
    const rig = await startRig({ numbers: { shop: { pair: { burst: 3, every: '1h' } } } }, { waIdOf: () => waId });
    await sendAccepted(rig, { to: dialled, content: template() });
    await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: waId, userId: USER_ID });
    for (const to of [dialled, USER_ID])
      await rig.until(await rig.send({ to }), { lane: 'interactive', state: 'accepted' });
    await rig.until(await rig.send({ to: waId }), { lane: 'interactive', waiting: { reason: 'pair_rate' } });
    expect(await rig.all({ to: USER_ID })).toHaveLength(4);
  });

  test('in one webhook among others, a person’s messages keep their order under every name, and a repeat counts once', async () => {
    const rig = await startRig();
    const heard = [];
    rig.sender.on('event', ({ type, data }) => heard.push([type, data.message?.text.body ?? data.contact]));
    const [phone, nowSeconds] = [person(1).slice(1), Math.floor(Date.now() / 1000)];
    const message = (names, body, agoSeconds = 0) => {
      const timestamp = String(nowSeconds - agoSeconds);
      return { ...names, id: `wamid.${body}`, timestamp, type: 'text', text: { body } };
    };
    const others = range(20, 100).map((index) => message({ from: person(index).slice(1) }, `other ${index}`));
    const stop = message({ from: phone }, 'STOP', 9);
    const own = [
      message({ from: phone, from_user_id: USER_ID }, 'Hello', 10),
      stop,
      message({ from_user_id: USER_ID }, 'START', 8),
      stop,
    ];
    expect((await post(rig, { messages: [...others.slice(0, 10), ...own, ...others.slice(10)] })).status).toBe(200);

    await expect.poll(() => heard).toHaveLength(25);
    expect(heard.filter(([, text]) => !text.startsWith('other'))).toEqual([
      ['inbound', 'Hello'],
      ['opt_out', person(1)],
      ['inbound', 'STOP'],
      ['opt_in', person(1)],
      ['inbound', 'START'],
    ]);
    expect((await rig.sender.listOptOuts({ from: 'shop' })).data).toEqual([]);
  });

  test('opt-outs come from the API, from a stop, and from 131050; the latest word wins', async () => {
    const rig = await startRig();
    const listed = async () =>
      (await rig.http('GET', '/v1/opt-outs?from=shop', undefined, ACME_KEY)).body.data
        .map(({ contact, source }) => `${contact} ${source}`)
        .sort();
    await rig.http('POST', '/v1/opt-outs', { from: 'shop', contacts: [person(1), '44 7700 900002'] }, ACME_KEY);
    await rig.mock.setPreference({ phoneNumberId: SHOP_ID, from: person(3), value: 'stop' });
    rig.mock.intercept(() => ({ failLater: 131050 }));
    await rig.until(await rig.send({ to: person(4), content: template() }), { reason: 'opted_out' });
    expect(await listed()).toEqual(
      expect.arrayContaining([
        `${person(1)} api`,
        `${person(2)} api`,
        `${person(3)} provider`,
        `${person(4)} provider`,
      ]),
    );

    const prefer = (wa_id, value, timestamp) =>
      post(rig, { user_preferences: [{ wa_id, category: 'marketing_messages', value, timestamp }] });
    await prefer('447700900005', 'resume', 1_700_000_010);
    await prefer('447700900005', 'stop', 1_700_000_000);
    await prefer('447700900001', 'resume', Math.floor(Date.now() / 1000) + 5);
    await rig.http('DELETE', '/v1/opt-outs', { from: 'shop', contacts: range(3, 2).map(person) });
    expect(await listed()).toEqual([`${person(1)} api`]);
  });
});

describe('events', () => {
  const withEvents = (receiver) => ({ tenants: { acme: { events: { url: receiver.url, secret: EVENT_SECRET } } } });

  test('are signed as Standard Webhooks, and each tenant gets its own', async () => {
    const receiver = await startReceiver();
    const rig = await startRig(withEvents(receiver));
    await sendAccepted(rig, { tenant: 'bank', to: person(2) });
    for (const _ of range(2))
      await rig.mock.customerWrites({
        phoneNumberId: SHOP_ID,
        from: person(1),
        text: 'Où est mon colis ? 📦',
        id: 'wamid.IN1',
      });
    const message = await sendAccepted(rig, { content: text('En route') });
    await rig.mock.postStatus(message.entry, 'delivered');

    await expect.poll(() => receiver.posts.length).toBe(3);
    const events = receiver.posts.map(({ raw, headers }) => new Webhook(EVENT_SECRET).verify(raw, headers));
    expect(events.sort((a, b) => a.type.localeCompare(b.type))).toMatchObject([
      {
        type: 'inbound',
        data: { number: 'shop', from: person(1), message: { text: { body: 'Où est mon colis ? 📦' } } },
      },
      { type: 'message.accepted', data: { id: message.id } },
      { type: 'message.delivered', data: { id: message.id } },
    ]);
  });

  test('do not tell one tenant the name of another’s template', async () => {
    const receiver = await startReceiver();
    const rig = await startRig(withEvents(receiver));
    await rig.learnt();
    rig.mock.intercept(() => ({ error: 132015 }));
    await rig.send({ tenant: 'bank', content: template('merger_notice') });
    await expect.poll(() => receiver.posts.map(({ body }) => body.data.cause)).toEqual(['template_paused']);
    expect(receiver.posts[0].raw).not.toContain('merger_notice');
  });

  test('are repeated under the same id until they are taken, across a restart', async () => {
    let status = 500;
    const receiver = await startReceiver(() => status);
    const rig = await startRig(withEvents(receiver));
    await sendAccepted(rig);
    await expect.poll(() => receiver.posts.length).toBeGreaterThan(0);
    await rig.sender.stop();
    status = 204;
    const refused = receiver.posts.length;
    await rig.start();
    await expect.poll(() => receiver.posts.length).toBe(refused + 1);
    expect(new Set(receiver.posts.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
  });
});
