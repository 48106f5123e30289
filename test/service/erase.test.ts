import { expect, test } from 'vitest';
import {
  ACME_KEY,
  BANK_KEY,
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
import { dump, tablesHolding } from '../support/tables.js';

const PHONE = person(77);
const DIGITS = PHONE.slice(1);
const USER_ID = 'GB.13491208655302741918';

async function runCampaign(rig, contacts) {
  const content = {
    type: 'template',
    template: {
      ...template().template,
      components: [{ type: 'body', parameters: [{ type: 'text', text: '{{name}}' }] }],
    },
  };
  const { id } = await rig.sender.createCampaign({ tenant: 'acme', name: 'Offer', from: 'shop', content });
  const lines = contacts.map((phone) => JSON.stringify({ phone, name: phone === PHONE ? 'Private name' : 'Other' }));
  await rig.sender.addRecipients(id, Buffer.from(lines.join('\n')));
  await rig.sender.startCampaign(id);
  await expect.poll(() => rig.sender.getCampaign(id)).toMatchObject({ state: 'finished' });
  return rig.sender.getCampaign(id);
}

test('nothing of the person is left in any table, and the counts and the opt-out stand', async () => {
  const { url } = await startReceiver(() => 500);
  const rig = await startRig(
    {
      apps: { main: { forward: [{ url }] } },
      accounts: { main: { dailyRecipients: 1000 } },
      tenants: { acme: { events: { url, secret: EVENT_SECRET }, marketingGap: '24h' } },
    },
    {
      templates: [
        { name: 'offer', language: 'en_GB', category: 'MARKETING', components: [{ type: 'BODY', text: 'Hi {{1}}' }] },
      ],
    },
  );
  await rig.learnt();
  const campaign = await runCampaign(rig, [PHONE, person(2), PHONE]);
  await rig.mock.customerWrites({
    phoneNumberId: SHOP_ID,
    from: DIGITS,
    userId: USER_ID,
    text: 'Private question',
    name: 'Private person',
  });
  const own = { content: text('Private answer'), metadata: 'Private note' };
  await rig.until(await rig.send({ ...own, to: USER_ID, idempotencyKey: 'Private key' }), 'accepted');
  const [entry] = rig.mock.accepted.slice(-1);
  await rig.mock.postStatus(entry, 'delivered');
  await rig.mock.postStatus({ ...entry, wamid: 'wamid.ofAnotherSender', callbackData: undefined }, 'sent');
  await rig.sender.takeover({ tenant: 'acme', from: 'shop', to: PHONE });
  const queued = await rig.send({ ...own, to: PHONE, sendAt: '2099-01-01T00:00:00Z' });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [USER_ID] });
  const wamids = rig.mock.accepted.filter(({ to }) => to !== person(2)).map(({ wamid }) => wamid);
  const traces = [DIGITS, USER_ID, 'Private', ...wamids];
  // Whether a pair limit is still written down depends on how long all that took.
  expect((await tablesHolding(rig.config.store, traces)).filter((name) => name !== 'pair_limits')).toEqual([
    'aliases',
    'campaign_left_out',
    'daily_recipients',
    'early_statuses',
    'events',
    'free_form',
    'inbound',
    'marketing_sent',
    'messages',
    'opt_outs',
    'replies',
    'results',
    'takeovers',
    'windows',
  ]);

  expect((await rig.http('POST', '/v1/contacts/erase', { contact: PHONE })).body).toEqual({ messages: 3 });
  await rig.mock.postStatus(entry, 'read');
  expect(await tablesHolding(rig.config.store, traces)).toEqual([]);
  const { messages, results } = await dump(rig.config.store);
  const erased = messages.filter(({ contact }) => contact === '');
  expect(erased.map((row) => ({ ...row, ...results.find(({ id }) => id === row.id) }))).toMatchObject(
    range(3).map(() => ({ provider_key: null, conversation_lock: null, idempotency_key: null })),
  );
  expect(await rig.get(queued)).toMatchObject({ to: '', state: 'skipped', reason: 'cancelled', metadata: null });
  expect(await rig.sender.getCampaign(campaign.id)).toMatchObject({ total: 2, counts: campaign.counts });
  expect(await rig.all({ to: person(2) })).toHaveLength(1);
  expect((await runCampaign(rig, [PHONE])).reasons).toEqual({ opted_out: 1 });
});

test.each([
  ['is accepted', {}, 'accepted'],
  ['is throttled', { error: 130429 }, 'skipped'],
])('a request in flight that %s brings nothing back', async (_, action, state) => {
  const rig = await startRig({}, { latencyMs: 2500 });
  rig.mock.intercept(() => action);
  const [first, second] = await rig.sendMany(2, { to: PHONE });
  await expect.poll(() => rig.mock.requests.length).toBe(1);
  await rig.sender.eraseContact({ contact: PHONE });
  expect(await rig.until(first, state)).toMatchObject({ to: '', providerId: null });
  expect(await rig.get(second)).toMatchObject({ state: 'skipped' });
  expect(await tablesHolding(rig.config.store, [DIGITS, 'wamid'])).toEqual([]);
  expect(rig.mock.requests).toHaveLength(1);
});

test('a tenant erases its own data, and shared data only on accounts that are its alone', async () => {
  const rig = await startRig();
  for (const phoneNumberId of [SHOP_ID, DESK_ID])
    await rig.mock.customerWrites({ phoneNumberId, from: DIGITS, userId: USER_ID });
  const later = { to: PHONE, sendAt: '2099-01-01T00:00:00Z' };
  await rig.sendMany(250, { ...later, tenant: 'bank' });
  const acmes = await rig.send(later);
  const erase = (key, body) => rig.http('POST', '/v1/contacts/erase', { contact: USER_ID, ...body }, key);

  expect((await erase(ACME_KEY, { tenant: 'bank' })).status).toBe(403);
  expect((await erase(ACME_KEY, { contact: 'nobody' })).status).toBe(400);
  expect((await erase(BANK_KEY)).body).toEqual({ messages: 250 });
  expect(await rig.all({ to: PHONE })).toMatchObject([{ id: acmes.id, state: 'queued' }]);
  expect(await dump(rig.config.store)).toMatchObject({
    inbound: [{ tenant: 'acme' }],
    windows: [{ number: 'shop' }],
    aliases: [{ account: 'main', alias: USER_ID, person: DIGITS }],
  });
});
