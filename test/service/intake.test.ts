import { describe, expect, test } from 'vitest';
import { ACME_KEY, BANK_KEY, person, range, startRig, template, text } from '../support/rig.js';

const valid = { from: 'shop', to: person(1), content: text() };
const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();
const hoursAgo = (hours) => new Date(Date.now() - hours * 3_600_000).toISOString();
const laneOf = ({ lane, laneReason }) => `${lane} ${laneReason}`;

describe('classification', () => {
  test('follows the evidence, and a caller can only lower the lane', async () => {
    const rig = await startRig({ tenants: { acme: { repliesPerInbound: 2 } } });
    const lane = async (message) => laneOf(await rig.send(message));
    expect(await lane({ lane: 'critical', to: person(2) })).toBe('bulk no_recent_inbound');
    expect(await lane({ content: template('login_code') })).toBe('bulk template');
    expect(await lane({ tenant: 'bank', content: template('login_code') })).toBe('critical critical_template');
    expect(await lane({ tenant: 'bank', content: template('login_code'), lane: 'interactive' })).toBe(
      'interactive requested',
    );

    await rig.sender.recordInbound({ number: 'shop', from: person(1), messageId: 'wamid.IN1' });
    expect(await lane({ lane: 'bulk' })).toBe('bulk requested');
    expect(laneOf((await rig.sendMany(1, { content: text() }, 1))[0])).toBe('bulk batch');
    expect(await lane({ lane: 'critical' })).toBe('interactive reply');
    expect(await lane()).toBe('interactive reply');
    expect(await lane()).toBe('bulk reply_budget_spent');
    expect(await lane({ tenant: 'bank' })).toBe('interactive reply');
    expect(await lane({ tenant: 'bank', from: 'desk' })).toBe('bulk no_recent_inbound');

    const repeat = await rig.sender.recordInbound({ number: 'shop', from: person(1), messageId: 'wamid.IN1' });
    expect(repeat.duplicate).toBe(true);
    expect(await lane()).toBe('bulk reply_budget_spent');
  });

  test('dates an inbound message by its own time', async () => {
    const rig = await startRig();
    await rig.sender.recordInbound({ number: 'shop', from: person(1), at: hoursAgo(24.1) });
    await rig.sender.recordInbound({ number: 'shop', from: person(2), at: hoursAgo(23.9) });
    await rig.sender.recordInbound({ number: 'shop', from: person(2), at: hoursAgo(30) });
    expect((await rig.send({ to: person(1) })).lane).toBe('bulk');
    expect((await rig.send({ to: person(2) })).lane).toBe('interactive');
    expect((await rig.send({ to: person(2), sendAt: inAnHour() })).lane).toBe('bulk');
  });

  test('an inbound message that arrives late brings the queued answers out of the backlog, in order', async () => {
    const rig = await startRig({ numbers: { shop: { rate: 20 } } });
    await rig.sendMany(1000);
    const answers = [await rig.send({ content: text('first') }), await rig.send({ content: text('second') })];
    expect(await rig.sender.recordInbound({ number: 'shop', from: person(1) })).toEqual({
      duplicate: false,
      reclassified: 2,
    });
    await rig.until(answers[1], { state: 'accepted', lane: 'interactive', laneReason: 'reply' });
    expect(rig.mock.accepted.flatMap(({ body }) => body.text?.body ?? [])).toEqual(['first', 'second']);
  });
});

describe('idempotency', () => {
  test('one key gives one message: twice at once, after a restart, and with its keys in another order', async () => {
    const rig = await startRig();
    const post = (body, key = ACME_KEY) =>
      rig.http('POST', '/v1/messages', body, key, { 'idempotency-key': 'order-7' });
    const [first, second] = await Promise.all([post(valid), post(valid)]);
    await rig.until(first.body, 'accepted');
    await rig.restart();
    const third = await post({
      content: { text: { body: 'Hello' }, type: 'text' },
      to: '44 7700 900001',
      from: 'shop',
    });
    expect([first, second, third].map(({ status, body }) => [status, body.id])).toEqual(
      Array(3).fill([202, first.body.id]),
    );
    expect(rig.mock.requests).toHaveLength(1);

    expect(await post({ ...valid, content: text('Other') })).toMatchObject({
      status: 409,
      body: { error: { code: 'idempotency_conflict' } },
    });
    expect((await post(valid, BANK_KEY)).body.id).not.toBe(first.body.id);
  });

  test('a batch can be repeated under one header', async () => {
    const rig = await startRig();
    const post = () =>
      rig.http('POST', '/v1/messages/batch', { messages: [valid, valid] }, ACME_KEY, { 'idempotency-key': 'batch-1' });
    const ids = async () => (await post()).body.data.map(({ id }) => id);
    expect(await ids()).toEqual(await ids());
    expect(await rig.all()).toHaveLength(2);
  });
});

test('calls that run into maxQueued are each wholly accepted or wholly refused', async () => {
  const rig = await startRig({ tenants: { acme: { maxQueued: 1020 } } });
  const messages = range(40).map((index) => ({ ...valid, to: person(index), sendAt: inAnHour() }));
  const replies = await Promise.all(
    range(100).map(() => rig.http('POST', '/v1/messages/batch', { messages }, ACME_KEY)),
  );
  const refused = replies.filter(({ status }) => status !== 202);
  expect(refused).toHaveLength(75);
  expect(refused[0]).toMatchObject({ status: 429, body: { error: { code: 'queue_full' } } });
  expect(refused[0].headers.get('retry-after')).toBe('1');
  expect(await rig.all()).toHaveLength(1000);
});

test('bad input is refused with the field and the fix, and nothing of it is stored', async () => {
  const rig = await startRig();
  const nested = JSON.parse(`${'{"a":'.repeat(100)}1${'}'.repeat(100)}`);
  const cases = [
    ['{"from": "shop",', 400, 'body', /not JSON/],
    [Buffer.from('{"from":"caf\xe9"}', 'latin1'), 400, 'body', /UTF-8/],
    ['[]', 400, '', /Write an object/],
    [`${'['.repeat(200_000)}${']'.repeat(200_000)}`, 400, 'body', /Flatten/],
    [{ ...valid, from: 'shoop' }, 400, 'from', /such as "shop"/],
    [{ ...valid, from: 'desk' }, 400, 'from', /not a number of tenant acme/],
    [{ ...valid, tenant: 'bank' }, 403, 'tenant', /Leave it out/],
    [{ ...valid, to: '07700 900123' }, 400, 'to', /country code/],
    [{ ...valid, to: 447700900123 }, 400, 'to', /as text/],
    [{ ...valid, content: text('x'.repeat(4097)) }, 400, 'content.text.body', /4096/],
    [{ ...valid, content: { ...text(), to: person(2) } }, 400, 'content.to', /Remove it/],
    [{ ...valid, content: { type: 'future', future: nested } }, 400, 'content', /nested/],
    [{ ...valid, content: { type: 'image', image: { id: 'med_0000' } } }, 400, 'content', /Upload it/],
    [{ ...valid, sendat: inAnHour() }, 400, 'sendat', /Did you mean "sendAt"/],
    [{ ...valid, sendAt: '2030-01-01 09:00' }, 400, 'sendAt', /offset/],
    [{ ...valid, expiresAt: hoursAgo(1) }, 400, 'expiresAt', /in the past/],
    [{ ...valid, ttl: '1h', expiresAt: inAnHour() }, 400, 'ttl', /one of the two/],
    [{ ...valid, metadata: 'x'.repeat(5000) }, 413, 'metadata', /4096/],
    [{ ...valid, metadata: nested }, 400, 'metadata', /Flatten/],
    [{ ...valid, metadata: 'x'.repeat(1_100_000) }, 413, 'body', /Send less/],
  ];
  for (const [body, status, path, message] of cases) {
    expect(await rig.http('POST', '/v1/messages', body, ACME_KEY)).toMatchObject({
      status,
      body: { error: { issues: [{ path, message: expect.stringMatching(message) }] } },
    });
  }
  const batch = (messages) => rig.http('POST', '/v1/messages/batch', { messages }, ACME_KEY);
  expect((await batch([valid, { ...valid, to: '+0' }])).body.error.issues[0].path).toBe('messages[1].to');
  expect((await batch(Array(1001).fill(valid))).body.error.message).toMatch(/more than 1000/);
  expect((await rig.http('POST', '/v1/messages', valid)).body.error.issues[0].path).toBe('tenant');
  await expect(rig.send({ to: 'nobody' })).rejects.toMatchObject({ name: 'FairlaneError', code: 'invalid_request' });
  expect(await rig.all()).toEqual([]);
});

test('every type of message reaches the provider as it was given', async () => {
  const rig = await startRig();
  const link = 'https://example.com/file';
  const parts = {
    text: { body: 'a "quoted"\nline \u2028 \\ 😀', preview_url: false },
    template: template().template,
    image: { link, caption: 'Blue' },
    video: { link },
    audio: { link, voice: true },
    document: { link, filename: 'invoice.pdf' },
    sticker: { link },
    location: { latitude: 53.8, longitude: -1.55 },
    contacts: [{ name: { formatted_name: 'Depot', first_name: 'Depot' } }],
    reaction: { message_id: 'wamid.IN1', emoji: '👍' },
    interactive: {
      type: 'button',
      body: { text: 'Keep it?' },
      action: { buttons: [{ type: 'reply', reply: { id: 'y', title: 'Yes' } }] },
    },
  };
  for (const [type, part] of Object.entries(parts)) {
    await rig.until(await rig.send({ content: { type, [type]: part } }), 'accepted');
    expect(rig.mock.accepted.at(-1).body).toMatchObject({ messaging_product: 'whatsapp', type, [type]: part });
  }
});

describe('changing one’s mind', () => {
  test('a cancelled message is not sent, does not block its conversation, and can be retried', async () => {
    const rig = await startRig({ lanes: { bulk: { retry: { first: '1h', max: '1h' } } } });
    rig.mock.intercept(() =>
      rig.mock.accepted.length === 0 && rig.mock.counts.refused === 0 ? { error: 131000 } : undefined,
    );
    const [first, second] = [await rig.send({ content: text('first') }), await rig.send({ content: text('second') })];
    await rig.until(first, { waiting: { reason: 'backoff' } });
    await rig.until(second, { waiting: { reason: 'conversation' } });

    const cancel = (message) => rig.http('POST', `/v1/messages/${message.id}/cancel`, undefined, ACME_KEY);
    expect(await cancel(first)).toMatchObject({ status: 200, body: { state: 'skipped', reason: 'cancelled' } });
    expect((await cancel(first)).status).toBe(200);
    await rig.until(second, 'accepted');
    expect((await cancel(second)).status).toBe(409);
    await expect(rig.sender.retryMessage(second.id)).rejects.toMatchObject({ code: 'conflict' });
    await rig.sender.retryMessage(first.id);
    await rig.until(first, 'accepted');
    expect(rig.mock.accepted.map(({ body }) => body.text.body)).toEqual(['second', 'first']);
  });

  test('a takeover skips that tenant’s queued replies in that conversation, and nothing else', async () => {
    const rig = await startRig();
    await rig.sender.recordInbound({ number: 'shop', from: person(1) });
    const later = { sendAt: inAnHour() };
    const messages = [];
    for (const message of [{}, {}, { tenant: 'bank' }, { to: person(2) }, { content: template() }])
      messages.push(await rig.send({ ...later, ...message }));
    const reply = await rig.http('POST', '/v1/conversations/takeover', { from: 'shop', to: person(1) }, ACME_KEY);
    expect(reply.body).toEqual({ skipped: 2 });
    expect((await Promise.all(messages.map(rig.get))).map(({ reason }) => reason)).toEqual([
      'taken_over',
      'taken_over',
      null,
      null,
      null,
    ]);
  });
});

test('lists filter by each field, and page without a gap or a repeat', async () => {
  const rig = await startRig();
  const sent = await rig.sendMany(30);
  for (const message of sent) await rig.until(message, 'accepted');
  const waiting = await rig.sendMany(25, { tenant: 'bank', from: 'desk', sendAt: inAnHour() });
  const code = await rig.until(
    await rig.send({ tenant: 'bank', to: person(1003), content: template('login_code') }),
    'accepted',
  );

  const ids = (messages) =>
    messages
      .map(({ id }) => id)
      .sort()
      .reverse();
  const listed = async (query, key) => {
    const found = [];
    for (let next = ''; next !== null; ) {
      const { body } = await rig.http(
        'GET',
        `/v1/messages?${new URLSearchParams({ ...query, limit: 7, ...(next && { cursor: next }) })}`,
        undefined,
        key,
      );
      found.push(...body.data.map(({ id }) => id));
      next = body.next;
    }
    return found;
  };
  expect(await listed({})).toEqual(ids([...sent, ...waiting, code]));
  expect(await listed({}, BANK_KEY)).toEqual(ids([...waiting, code]));
  expect(await listed({ state: 'accepted' })).toEqual(ids([...sent, code]));
  expect(await listed({ from: 'desk' })).toEqual(ids(waiting));
  expect(await listed({ lane: 'critical' })).toEqual([code.id]);
  expect(await listed({ to: person(1003) })).toEqual(ids([sent[3], waiting[3], code]));
  expect(await listed({ to: person(1003) }, ACME_KEY)).toEqual([sent[3].id]);
  expect(await listed({ providerId: code.providerId })).toEqual([code.id]);
  expect(await listed({ providerId: code.providerId }, ACME_KEY)).toEqual([]);
  expect(await listed({ since: waiting[0].createdAt })).toEqual(ids([...waiting, code]));
  // An unescaped plus in a query reads as a space.
  expect((await rig.http('GET', `/v1/messages?to=${person(1003)}`)).body.data).toHaveLength(3);
});
