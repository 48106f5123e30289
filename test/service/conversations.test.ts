import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { isMediaUrl } from '../../src/whatsapp/inbound.js';
import { draft, launch, reaches, reportOf } from '../support/campaigns.js';
import {
  ACME_KEY,
  BANK_KEY,
  EVENT_SECRET,
  person,
  range,
  SHOP_ID,
  startReceiver,
  startRig,
  text,
} from '../support/rig.js';

const PHONE = person(1);
const LATER = '2099-01-01T00:00:00Z';

const writes = (rig, message = {}) => rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: PHONE, ...message });
const conversation = async (rig, key = ACME_KEY, query = {}) => {
  const search = new URLSearchParams({ from: 'shop', to: PHONE, ...query });
  return (await rig.http('GET', `/v1/conversations?${search}`, undefined, key)).body;
};
const lines = ({ data }) => data.map(({ direction, content }) => `${direction} ${content.text?.body ?? content.type}`);
const download = (rig, id, key) =>
  fetch(`${rig.sender.url}/v1/inbound/${id}/media`, { headers: { authorization: `Bearer ${key}` } });

test('a conversation is read in both directions, page by page, under every alias and after a restart', async () => {
  const rig = await startRig({ tenants: { acme: { defaultCountry: 'GB' } } });
  expect(await conversation(rig)).toEqual({ windowClosesAt: null, optedOut: false, data: [], next: null });
  let atMs = 0;
  for (const index of range(3)) {
    atMs = Date.now();
    const question = { id: `wamid.q${index}`, text: `Question ${index}`, userId: 'GB.1', name: 'Ann', atMs };
    for (const _ of ['once', 'again']) await writes(rig, question);
    await rig.until(await rig.send({ to: index ? 'GB.1' : PHONE, content: text(`Answer ${index}`) }), 'accepted');
  }
  await writes(rig, { id: 'wamid.late', text: 'Yesterday', atMs: atMs - 86_400_000 });
  await writes(rig, { from: person(2), text: 'Someone else' });
  await rig.sender.addOptOuts({ from: 'shop', contacts: ['GB.1'] });
  await rig.restart();

  const whole = await conversation(rig, ACME_KEY, { to: '07700 900001' });
  const expected = [...[2, 1, 0].flatMap((index) => [`out Answer ${index}`, `in Question ${index}`]), 'in Yesterday'];
  expect(lines(whole)).toEqual(expected);
  const closesAt = new Date(atMs - (atMs % 1000) + 86_400_000).toISOString();
  expect(whole).toMatchObject({ windowClosesAt: closesAt, optedOut: true, next: null });
  expect(whole.data.slice(0, 2)).toMatchObject([
    { id: expect.stringMatching(/^msg_/), state: 'accepted' },
    { id: expect.stringMatching(/^inb_/), from: PHONE, profileName: 'Ann', providerId: 'wamid.q2', inReplyTo: null },
  ]);
  expect(whole.data[1].content).toEqual(text('Question 2'));

  const paged = [];
  for (let cursor = undefined as string | null | undefined; cursor !== null; ) {
    const page = await rig.sender.getConversation({ from: 'shop', to: 'GB.1', limit: 3, cursor });
    paged.push(...lines(page));
    cursor = page.next;
  }
  expect(paged).toEqual(expected);
  expect((await conversation(rig, ACME_KEY, { cursor: 'msg_1' })).error.issues).toMatchObject([{ path: 'cursor' }]);
});

test('a campaign’s row is part of a conversation only once the campaign has started', async () => {
  const rig = await startRig();
  const id = await draft(rig, 2, { sendAt: LATER });
  await rig.sender.cancelCampaign(await draft(rig, 2));
  expect(await conversation(rig)).toMatchObject({ data: [], next: null });
  await rig.sender.startCampaign(id);
  expect((await conversation(rig)).data).toMatchObject([{ campaign: id, state: 'queued' }]);
});

test('on a shared number, another tenant gets and reads only what answers its own messages', async () => {
  const receivers = { acme: await startReceiver(), bank: await startReceiver() };
  const events = ({ url }) => ({ events: { url, secret: EVENT_SECRET, types: ['inbound'] } });
  const rig = await startRig({ tenants: { acme: events(receivers.acme), bank: events(receivers.bank) } });
  const acmes = await rig.until(await rig.send({ content: text('From acme') }), 'accepted');
  const banks = await rig.until(await rig.send({ tenant: 'bank', content: text('From bank') }), 'accepted');
  await writes(rig, { attachment: { mimeType: 'image/png', bytes: 'private' } });
  await writes(rig, { text: 'To acme', quote: acmes.providerId });
  await writes(rig, { button: { text: 'Yes' }, quote: banks.providerId });
  await writes(rig, { text: 'To nobody', quote: 'wamid.ofAnotherSender' });

  const [ofAcme, ofBank] = [await conversation(rig), await conversation(rig, BANK_KEY)];
  expect(lines(ofAcme)).toEqual(['in To nobody', 'in button', 'in To acme', 'in image', 'out From acme']);
  expect(lines(ofBank)).toEqual(['in button', 'out From bank']);
  expect(JSON.stringify(ofAcme)).not.toContain(banks.id);
  expect((await rig.sender.getConversation({ from: 'shop', to: PHONE })).data).toHaveLength(6);
  const [toNobody, tap, toAcme, image] = ofAcme.data.map(({ id }) => id);
  const heard = ({ posts }) => Object.fromEntries(posts.map(({ body }) => [body.data.id, body.data.inReplyTo]));
  await expect.poll(() => heard(receivers.bank)).toEqual({ [tap]: { message: banks.id, campaign: null } });
  await expect
    .poll(() => heard(receivers.acme))
    .toEqual({ [image]: null, [toAcme]: { message: acmes.id, campaign: null }, [tap]: null, [toNobody]: null });

  expect((await download(rig, image, BANK_KEY)).status).toBe(404);
  const read = await rig.http('POST', '/v1/conversations/read', { from: 'shop', to: PHONE }, BANK_KEY);
  expect(read.body).toEqual({ id: tap });
  await rig.http('POST', '/v1/contacts/erase', { contact: PHONE }, BANK_KEY);
  expect([await conversation(rig), await conversation(rig, BANK_KEY)].map(lines)).toEqual([lines(ofAcme), []]);
});

test('the latest message is marked as read, with typing if asked', async () => {
  const rig = await startRig();
  const mark = (more) => rig.http('POST', '/v1/conversations/read', { from: 'shop', to: PHONE, ...more }, ACME_KEY);
  expect((await mark()).status).toBe(404);
  await writes(rig, { id: 'wamid.new' });
  await writes(rig, { id: 'wamid.old', atMs: Date.now() - 60_000 });
  expect((await mark({ typing: true })).status).toBe(200);
  await rig.sender.recordInbound({ number: 'shop', from: PHONE, messageId: 'wamid.reported' });
  await mark();
  expect(rig.mock.receipts.map(({ body }) => body)).toEqual([
    { messaging_product: 'whatsapp', status: 'read', message_id: 'wamid.new', typing_indicator: { type: 'text' } },
    { messaging_product: 'whatsapp', status: 'read', message_id: 'wamid.reported' },
  ]);
  rig.mock.configure({ tokens: ['token-new'] });
  expect(await mark()).toMatchObject({ status: 502, body: { error: { message: expect.stringMatching(/error 190/) } } });
});

test('a customer’s attachment is streamed, for as long as the provider has it', async () => {
  const rig = await startRig();
  const bytes = randomBytes(9_000_000);
  await writes(rig, { attachment: { mimeType: 'audio/ogg; codecs=opus', bytes } });
  await writes(rig, { text: 'Only words' });
  const [words, voice] = (await conversation(rig)).data.map(({ id }) => id);

  const response = await download(rig, voice, ACME_KEY);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'audio/ogg; codecs=opus',
    'content-length': '9000000',
    'content-disposition': 'attachment',
  });
  expect(bytes.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
  const open = await Promise.all(range(64).map(() => rig.sender.getInboundMedia(voice)));
  await expect(rig.sender.getInboundMedia(voice)).rejects.toMatchObject({ code: 'queue_full' });
  expect(bytes.equals(await buffer(open.pop().body))).toBe(true);
  for (const { body } of open) body.destroy();

  await expect(rig.sender.getInboundMedia(words)).rejects.toThrow(/no attachment/);
  rig.mock.configure({ mediaLifetimeMs: 0 });
  await expect(rig.sender.getInboundMedia(voice)).rejects.toMatchObject({ code: 'not_found' });
});

test('a download that the provider cuts before its first byte is its error, and an empty file is none', async () => {
  let size = 10;
  const provider = createServer((request, response) => {
    if (request.url !== '/file') return response.end(JSON.stringify({ url: `${origin}/file` }));
    response.writeHead(200, { 'content-length': size }).flushHeaders();
    response.socket.end();
  });
  await new Promise((resolve) => provider.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => provider.close().closeAllConnections());
  const origin = `http://127.0.0.1:${provider.address().port}`;
  const rig = await startRig({ accounts: { main: { baseUrl: `${origin}/v25.0` } } });
  await writes(rig, { content: { type: 'image', image: { id: '42' } } });
  const [{ id }] = (await conversation(rig)).data;
  expect(await (await download(rig, id, ACME_KEY)).json()).toMatchObject({ error: { code: 'provider_error' } });
  size = 0;
  const empty = await download(rig, id, ACME_KEY);
  expect([empty.status, await empty.text()]).toEqual([200, '']);
});

test('a tenant has at most 256 read receipts under way', async () => {
  const open = [];
  const provider = createServer((request, response) =>
    request.method === 'POST' ? open.push(response) : response.end(),
  );
  await new Promise((resolve) => provider.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => provider.close().closeAllConnections());
  const rig = await startRig({ accounts: { main: { baseUrl: `http://127.0.0.1:${provider.address().port}/v25.0` } } });
  await writes(rig, { text: 'Hello' });
  const markRead = () => rig.sender.markRead({ tenant: 'acme', from: 'shop', to: person(1) });
  const marking = Promise.all(range(256).map(markRead));
  await expect.poll(() => open).toHaveLength(256);
  await expect(markRead()).rejects.toMatchObject({ code: 'queue_full' });
  for (const response of open) response.end('{"success":true}');
  expect(await marking).toHaveLength(256);
});

test('the token follows no link but the provider’s', async () => {
  const other = await startReceiver();
  let requests = 0;
  const provider = createServer((request, response) => {
    requests += Number(request.url.includes('/42?'));
    response.end(JSON.stringify({ url: other.url }));
  });
  await new Promise((resolve) => provider.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => provider.close().closeAllConnections());
  const rig = await startRig({ accounts: { main: { baseUrl: `http://127.0.0.1:${provider.address().port}/v25.0` } } });
  await writes(rig, { content: { type: 'image', image: { id: '42', url: other.url } } });
  await writes(rig, { content: { type: 'image', image: { id: '../42' } } });
  const [climbing, image] = (await conversation(rig)).data.map(({ id }) => id);
  await expect(rig.sender.getInboundMedia(image)).rejects.toThrow(/not the provider’s/);
  await expect(rig.sender.getInboundMedia(climbing)).rejects.toThrow(/no attachment/);
  expect(requests).toBe(1);

  const allows = (url) => isMediaUrl(new URL(url), 'https://graph.example');
  expect(['https://lookaside.fbsbx.com/a', 'https://graph.example/a'].every(allows)).toBe(true);
  const others = [
    'http://lookaside.fbsbx.com',
    'https://notfbsbx.com',
    'https://a.fbsbx.com.example',
    'https://a.fbsbx.com:8443',
  ];
  expect(others.filter(allows)).toEqual([]);
});

test('a call opens the window, and so does a message under another spelling, whose history stays apart', async () => {
  const rig = await startRig();
  await rig.mock.customerCalls({ phoneNumberId: SHOP_ID, from: PHONE });
  expect(await rig.send()).toMatchObject({ lane: 'interactive', laneReason: 'reply' });

  await writes(rig, { from: '5215512345670', id: 'wamid.mx' });
  const to = '+525512345670';
  expect(await conversation(rig, ACME_KEY, { to })).toMatchObject({ windowClosesAt: expect.any(String), data: [] });
  const reply = await rig.until(await rig.send({ to }), 'accepted');
  expect([reply.laneReason, rig.mock.accepted.at(-1).body.to]).toEqual(['reply', to]);
});

test('an answer from the Business app takes over from every tenant, unless the customer has written since', async () => {
  const rig = await startRig();
  await writes(rig);
  const [own, others] = [await rig.send({ sendAt: LATER }), await rig.send({ tenant: 'bank', sendAt: LATER })];
  await rig.mock.staffWrites({ phoneNumberId: SHOP_ID, to: PHONE, atMs: Date.now() - 60_000 });
  expect(await rig.get(own)).toMatchObject({ state: 'queued' });
  await rig.mock.staffWrites({ phoneNumberId: SHOP_ID, to: PHONE });
  for (const message of [own, others]) expect(await rig.get(message)).toMatchObject({ reason: 'taken_over' });
  await rig.until(await rig.send({ tenant: 'bank' }), 'accepted');
});

test('a campaign’s report holds only the words that its tenant may read', async () => {
  const rig = await startRig();
  const id = await launch(rig, 2, { tenant: 'bank' });
  await reaches(rig, id, 'finished');
  await writes(rig, { from: person(0), text: 'For the shop' });
  await writes(rig, { text: 'For the bank', quote: rig.mock.accepted.find(({ to }) => to === PHONE).wamid });
  expect((await reportOf(rig, id, { rows: 'all' })).map(({ reply }) => reply)).toEqual(['', 'For the bank']);
  await reaches(rig, id, { engagement: { replied: 2 } });
});
