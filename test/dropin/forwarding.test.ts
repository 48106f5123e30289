import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { APP_SECRET, DESK_ID, person, range, SHOP_ID, startReceiver, startRig, template } from '../support/rig.js';
import { graphSend } from './graph.js';

const forwardingTo = (...forward) => ({ apps: { main: { forward } } });
const valuesAt = ({ posts }) => posts.map(({ body }) => body.entry[0].changes[0].value);
const statusesAt = (receiver) => valuesAt(receiver).flatMap(({ statuses = [] }) => statuses);
const writes = (rig, fields = {}) => rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1), ...fields });

test('each update gets a POST of its own, in ASCII, signed with the app’s secret', async () => {
  const helpdesk = await startReceiver();
  const rig = await startRig(forwardingTo({ url: helpdesk.url }));
  const messages = range(3).map((index) => ({
    from: person(index).slice(1),
    id: `wamid.IN${index}`,
    timestamp: '1700000000',
    type: 'text',
    text: { body: `Olá 👋 ${index}` },
  }));
  const contacts = messages.map(({ from }) => ({ wa_id: from, profile: { name: `Zoë ${from}` } }));
  const value = { messaging_product: 'whatsapp', metadata: { phone_number_id: SHOP_ID }, contacts, messages };
  const entry = [{ id: '1', changes: [{ field: 'messages', value }] }];
  await rig.mock.postWebhook(JSON.stringify({ object: 'whatsapp_business_account', entry }));

  await expect.poll(() => helpdesk.posts).toHaveLength(3);
  for (const index of range(3))
    expect(valuesAt(helpdesk)).toContainEqual({ ...value, contacts: [contacts[index]], messages: [messages[index]] });
  for (const { raw, headers } of helpdesk.posts) {
    expect(raw).toMatch(/^[ -~]+$/);
    expect(headers['x-hub-signature-256']).toBe(`sha256=${createHmac('sha256', APP_SECRET).update(raw).digest('hex')}`);
  }
});

test('a status carries its sender’s own callback data, or none, and never fairlane’s', async () => {
  const helpdesk = await startReceiver();
  const rig = await startRig(forwardingTo({ url: helpdesk.url }), { statuses: ['sent'] });
  await graphSend(rig, { biz_opaque_callback_data: 'ticket №7' });
  await graphSend(rig);
  await rig.until(await rig.send(), 'sent');
  const elsewhere = { ...rig.mock.accepted[0], wamid: 'wamid.ELSEWHERE', callbackData: 'another sender’s' };
  await rig.mock.postStatus(elsewhere, 'sent');

  await expect.poll(() => helpdesk.posts).toHaveLength(4);
  const dataOf = ({ wamid }) => statusesAt(helpdesk).find(({ id }) => id === wamid).biz_opaque_callback_data;
  expect([...rig.mock.accepted, elsewhere].map(dataOf)).toEqual([
    'ticket №7',
    undefined,
    undefined,
    'another sender’s',
  ]);
});

test('campaign statuses go only where they are asked for, and a number’s own list replaces the app’s', async () => {
  const [helpdesk, analytics, desk] = await Promise.all(range(3).map(() => startReceiver()));
  const rig = await startRig(
    {
      ...forwardingTo({ url: helpdesk.url }, { url: analytics.url, campaignStatuses: true }),
      numbers: { desk: { forward: [{ url: desk.url }] } },
    },
    { statuses: ['delivered'] },
  );
  const { id } = await rig.sender.createCampaign({ tenant: 'acme', name: 'Sale', from: 'shop', content: template() });
  await rig.sender.addRecipients(id, Buffer.from(`phone\n${person(5)}\n`));
  await rig.sender.startCampaign(id);
  await expect.poll(() => statusesAt(analytics)).toMatchObject([{ status: 'delivered' }]);
  await writes(rig, { phoneNumberId: DESK_ID, text: 'to the desk' });
  await writes(rig, { text: 'to the shop' });

  await expect.poll(() => valuesAt(desk)).toMatchObject([{ messages: [{ text: { body: 'to the desk' } }] }]);
  await expect.poll(() => valuesAt(helpdesk)).toMatchObject([{ messages: [{ text: { body: 'to the shop' } }] }]);
});

test('a webhook is stored before it is acknowledged, and repeated until it is taken, through kill -9', async () => {
  let isUp = false;
  const taken = [];
  const helpdesk = await startReceiver((post) => (isUp && taken.push(post.raw) ? 200 : 503));
  const rig = await startRig(forwardingTo({ url: helpdesk.url }));
  await rig.sender.stop();
  const daemon = await startDaemon(rig.config);
  rig.mock.configure({ webhook: { url: `${daemon.url}/webhooks/main`, appSecret: APP_SECRET } });
  expect(await writes(rig, { text: 'Still there?' })).toBe(200);
  const failures = () => daemon.logs.filter(({ cause }) => cause === 'HTTP 503');
  await expect.poll(() => failures().length).toBeGreaterThan(1);
  // Queued behind the write that puts the post off.
  expect(await rig.mock.postWebhook({ object: 'whatsapp_business_account', entry: [] })).toBe(200);
  await daemon.signal('SIGKILL');

  isUp = true;
  await rig.start();
  await expect.poll(() => taken, { timeout: 20_000 }).toEqual([helpdesk.posts[0].raw]);
});

test('one huge item, such as a chat history, goes whole to the target of its own number', async () => {
  const [helpdesk, desk] = [await startReceiver(), await startReceiver()];
  const rig = await startRig({
    ...forwardingTo({ url: helpdesk.url }),
    numbers: { desk: { forward: [{ url: desk.url }] } },
  });
  const value = { metadata: { phone_number_id: DESK_ID }, history: range(5000).map((id) => ({ id, text: 'Olá' })) };
  await rig.mock.postWebhook({ entry: [{ id: '1', changes: [{ field: 'history', value }] }] });
  await expect.poll(() => valuesAt(desk)).toEqual([value]);
  expect(helpdesk.posts).toEqual([]);
});
