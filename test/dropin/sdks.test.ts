import { WhatsAppClient } from '@kapso/whatsapp-cloud-api';
import { normalizeWebhook, verifySignature } from '@kapso/whatsapp-cloud-api/server';
import { expect, test } from 'vitest';
import { WhatsAppAPI } from 'whatsapp-api-js';
import { Image, Language, Template, Text } from 'whatsapp-api-js/messages';
import { APP_SECRET, person, SHOP_ID, startReceiver, startRig } from '../support/rig.js';
import { TOKEN } from './graph.js';

const phone = person(1).slice(1);
const picture = new Blob([Buffer.alloc(2000, 1)], { type: 'image/png' });

/** A customer has written, and the app's webhook URL has been told. */
async function startConversation() {
  const app = await startReceiver();
  const rig = await startRig({ apps: { main: { forward: [{ url: app.url }] } } }, { statuses: ['delivered'] });
  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: phone, text: 'Olá 👋' });
  await expect.poll(() => app.posts).toHaveLength(1);
  return { rig, app };
}

async function expectScheduled({ rig, app }, replies) {
  expect(replies.map(({ error }) => error?.message)).toEqual([undefined, undefined, undefined]);
  expect(replies.map(({ messages }) => messages[0].id)).toEqual(rig.mock.accepted.map(({ wamid }) => wamid));
  expect(rig.mock.accepted.map(({ body }) => body)).toMatchObject([
    { text: { body: 'Hi!' } },
    { template: { name: 'offer' } },
    { image: { id: rig.mock.uploads[0].id } },
  ]);
  expect((await rig.all()).map(({ lane }) => lane)).toEqual(['interactive', 'bulk', 'interactive']);
  expect(rig.mock.receipts).toHaveLength(1);
  await expect.poll(() => app.posts).toHaveLength(4);
}

function overHttp({ sender }) {
  return (url, init) => {
    const { pathname, search } = new URL(url);
    return fetch(sender.url + pathname + search, init);
  };
}

test.each([
  ['over HTTP', overHttp],
  ['embedded', ({ sender }) => sender.graphFetch],
])('whatsapp-api-js sends and verifies webhooks, %s', async (_, fetchOf) => {
  const { rig, app } = await startConversation();
  const sdk = new WhatsAppAPI({ token: TOKEN, appSecret: APP_SECRET, v: 'v25.0', ponyfill: { fetch: fetchOf(rig) } });
  const heard = [];
  sdk.on.message = ({ message, received }) => heard.push(message.text.body) && received('text');
  sdk.on.status = ({ biz_opaque_callback_data }) => heard.push(biz_opaque_callback_data);
  const take = ({ body, raw, headers }) => sdk.post(body, raw, headers['x-hub-signature-256']);

  await take(app.posts[0]);
  const form = new FormData();
  form.set('file', picture, 'map.png');
  const media = await sdk.uploadMedia(SHOP_ID, form);
  await expectScheduled({ rig, app }, [
    await sdk.sendMessage(SHOP_ID, { phone }, new Text('Hi!'), undefined, 'a'),
    await sdk.sendMessage(SHOP_ID, { phone }, new Template('offer', new Language('en_GB')), undefined, 'b'),
    await sdk.sendMessage(SHOP_ID, { phone }, new Image(media.id, true), undefined, 'c'),
  ]);

  for (const post of app.posts.slice(1)) await take(post);
  expect(heard.sort()).toEqual(['Olá 👋', 'a', 'b', 'c']);
  await expect(take({ ...app.posts[0], raw: `${app.posts[0].raw} ` })).rejects.toThrow();
});

test('@kapso/whatsapp-cloud-api sends, verifies webhooks and reads fairlane’s errors', async () => {
  const { rig, app } = await startConversation();
  const sdk = new WhatsAppClient({ accessToken: TOKEN, baseUrl: rig.sender.url });
  const from = { phoneNumberId: SHOP_ID };
  const [inbound] = normalizeWebhook(app.posts[0].body).messages;
  expect(inbound.text.body).toBe('Olá 👋');

  await sdk.messages.markRead({ ...from, messageId: inbound.id });
  const media = await sdk.media.upload({ ...from, type: 'image/png', file: picture, fileName: 'map.png' });
  await expectScheduled({ rig, app }, [
    await sdk.messages.sendText({ ...from, to: phone, body: 'Hi!', bizOpaqueCallbackData: 'a' }),
    await sdk.messages.sendTemplate({ ...from, to: phone, template: { name: 'offer', language: { code: 'en_GB' } } }),
    await sdk.messages.sendImage({ ...from, to: phone, image: { id: media.id } }),
  ]);

  for (const { raw, headers } of app.posts)
    expect(
      verifySignature({ appSecret: APP_SECRET, rawBody: raw, signatureHeader: headers['x-hub-signature-256'] }),
    ).toBe(true);
  const statuses = app.posts.flatMap(({ body }) => normalizeWebhook(body).statuses);
  expect(statuses.map(({ bizOpaqueCallbackData }) => bizOpaqueCallbackData).sort()).toEqual([
    'a',
    undefined,
    undefined,
  ]);
  await expect(sdk.messages.sendText({ ...from, to: '12', body: 'Hi!' })).rejects.toMatchObject({ code: 100 });
});
