import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { ACME_KEY, ADMIN_KEY, BANK_KEY, person, SHOP_ID, startRig, template, text } from '../support/rig.js';
import { sql } from '../support/tables.js';

const templates = [
  { name: 'offer', language: 'en_GB', category: 'MARKETING' },
  { name: 'shipped', language: 'en_GB', category: 'UTILITY' },
];

test('tenants on one number remove only their own opt-outs, only its owner sees the others, and all apply', async () => {
  const rig = await startRig({}, { templates });
  await rig.learnt();
  const change = (method, key, people, from = 'shop') =>
    rig.http(method, '/v1/opt-outs', { from, contacts: people.map(person) }, key);
  const seenBy = async (key, from = 'shop') =>
    (await rig.http('GET', `/v1/opt-outs?from=${from}`, undefined, key)).body.data.map(({ contact }) => contact).sort();
  await change('POST', ACME_KEY, [1, 3]);
  await change('POST', BANK_KEY, [2, 3]);
  expect(await seenBy(ACME_KEY)).toEqual([1, 2, 3].map(person));
  expect(await seenBy(BANK_KEY)).toEqual([2, 3].map(person));

  expect((await change('DELETE', BANK_KEY, [1, 3])).body).toEqual({ contacts: 2 });
  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(4), text: 'STOP' });
  expect((await change('DELETE', ACME_KEY, [2, 4, 5])).body).toEqual({
    contacts: 1,
    stillOptedOut: [2, 4].map(person),
  });
  expect(await seenBy(BANK_KEY)).toEqual([person(2)]);
  for (const message of await rig.sendMany(3, { tenant: 'bank' }, 1)) await rig.until(message, { reason: 'opted_out' });
  await change('DELETE', ADMIN_KEY, [1, 2, 3, 4]);
  expect(await seenBy(ADMIN_KEY)).toEqual([]);

  // A tenant with a number to itself removes any.
  await change('POST', ADMIN_KEY, [1], 'desk');
  await change('DELETE', BANK_KEY, [1], 'desk');
  expect(await seenBy(ADMIN_KEY, 'desk')).toEqual([]);
});

test('an opt-out covers the other spellings of a mobile, and the form in which 0.1.0 stored it', async () => {
  const rig = await startRig({}, { templates });
  await rig.learnt();
  const pairs = [
    ['+5215512345670', '+525512345670'],
    ['+5511987654321', '+551187654321'],
    ['+62081234567890', '+6281234567890'],
  ];
  await rig.sender.addOptOuts({ from: 'shop', contacts: pairs.map(([given]) => given) });
  const [{ value: salt }] = await sql(rig.config.store, `SELECT value FROM meta WHERE name = 'salt'`);
  const erased = hash('sha256', `${salt}62081234567891`, 'base64url').slice(0, 22);
  await sql(rig.config.store, `INSERT INTO opt_outs VALUES ('shop', '${erased}', 'api', '', NULL, 1, 1, '')`);
  const contacts = [...pairs.map(([, other]) => other), '+6281234567891'];
  for (const to of contacts) await rig.until(await rig.send({ to, content: template() }), { reason: 'opted_out' });
  await rig.sender.removeOptOuts({ from: 'shop', contacts });
  expect((await rig.sender.listOptOuts({ from: 'shop' })).data).toEqual([]);
});

test('a batch skips those who opted out under their other name, be it the number or the user id', async () => {
  const rig = await startRig({}, { templates });
  await rig.learnt();
  for (const index of [1, 2, 3])
    await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(index), userId: `GB.${index}` });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(1), 'GB.2'] });
  const offerTo = (to) => ({ tenant: 'acme', from: 'shop', to, content: template() });
  const messages = await rig.sender.sendBatch(['GB.1', person(2), 'GB.3'].map(offerTo));
  const endings = [{ reason: 'opted_out' }, { reason: 'opted_out' }, 'accepted'];
  for (const [index, ending] of endings.entries()) await rig.until(messages[index], ending);
});

test('a fallback, a gap, a quota and a freed daily place work together on a real store', async () => {
  const limits = { accounts: { main: { dailyRecipients: 2, dailyReserve: 0 } } };
  const rig = await startRig({ ...limits, tenants: { acme: { marketingGap: '1h', dailyMessages: 4 } } }, { templates });
  await rig.learnt();
  const send = (index, fields = { content: template() }) => rig.send({ to: person(index), ...fields });
  rig.mock.intercept(({ body }) => {
    if (body.type === 'text') return { error: 131047 };
    return body.to === person(2) ? { error: 131026 } : undefined;
  });
  await rig.until(await send(1, { content: text(), fallback: template() }), { state: 'accepted', usedFallback: true });
  await rig.until(await send(1), { reason: 'frequency_cap' });
  await rig.until(await send(2), 'failed');
  await rig.until(await send(3), 'accepted');
  await rig.until(await send(4), { waiting: { reason: 'daily_limit' } });
  await rig.until(await send(3, { content: template('shipped') }), 'accepted');
  await rig.until(await send(1, { content: template('shipped') }), { waiting: { reason: 'quota' } });
});

test('what is stored is what was validated, whatever getters and proxies a program passes', async () => {
  const rig = await startRig();
  const changing = (name, first, later, rest) => {
    let reads = 0;
    return Object.defineProperty({ ...rest }, name, { enumerable: true, get: () => (reads++ ? later : first) });
  };
  const parts = { text: { body: 'Hello' }, image: { id: 'med_1' } };
  const request = { tenant: 'acme', from: 'shop', to: person(1), content: text() };
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const refused = [
    { ...request, content: changing('type', 'image', 'text', parts) },
    { ...request, content: { ...text(), toJSON: () => ({ ...text(), to: person(2) }) } },
    { ...request, content: { type: 'text', text: revoked.proxy } },
    { ...request, metadata: { inner: revoked.proxy } },
    { ...request, content: text('a\\\u0000') },
    { ...request, fallback: template('a\u0000') },
    changing('lane', () => {}, undefined, request),
  ];
  for (const each of refused) await expect(rig.sender.send(each)).rejects.toMatchObject({ code: 'invalid_request' });
  const content = new Proxy({ type: 'text', text: changing('body', 'Only \\u0000 as text', '') }, {});
  await rig.until(await rig.send({ content, metadata: new Proxy({ a: 1 }, {}) }), {
    state: 'accepted',
    metadata: { a: 1 },
  });
  expect((await rig.all({ include: 'content' })).map((each) => each.content)).toEqual([text('Only \\u0000 as text')]);
});

test('a message may be an instance of a class, and each of its fields is read once', async () => {
  const rig = await startRig();
  const recipients = [person(1), 'nobody'];
  class Reply {
    tenant = 'acme';
    from = 'shop';
    content = text();
    get to() {
      return recipients.shift();
    }
  }
  expect(await rig.sender.sendBatch([new Reply()])).toMatchObject([{ to: person(1) }]);
  expect(recipients).toEqual(['nobody']);
  const batch = Object.assign(Object.create({ tenant: 'acme' }), {
    messages: [{ from: 'shop', to: person(2), content: text() }],
  });
  expect(await rig.sender.sendBatch(batch)).toMatchObject([{ tenant: 'acme' }]);
});
