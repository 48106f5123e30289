import { expect, test } from 'vitest';
import { NUMBER, PHONE, rigWithWebhooks, template } from './rig.js';

const WABA = '100000000000001';
const customer = { phoneNumberId: NUMBER, from: PHONE };

test('a customer’s attachment can be downloaded, with the token only', async () => {
  const { mock, call, changes } = await rigWithWebhooks();
  await mock.customerWrites({ ...customer, attachment: { mimeType: 'audio/ogg', bytes: 'OggS' }, quote: 'wamid.1' });
  const [{ audio, context }] = changes()[0].value.messages;
  expect([audio.voice, context.id]).toEqual([true, 'wamid.1']);
  const { url } = (await call(audio.id)).body;
  expect(await (await fetch(url, { headers: { authorization: 'Bearer good' } })).text()).toBe('OggS');
  expect((await fetch(url)).status).toBe(401);
});

test('a call opens the window, and an answer from the Business app does not', async () => {
  const { mock, send, changes } = await rigWithWebhooks({ enforceWindow: true, refuseInReply: [131047] });
  await mock.staffWrites({ phoneNumberId: NUMBER, to: PHONE });
  expect((await send()).code).toBe(131047);
  await mock.customerCalls(customer);
  expect(changes().map(({ field }) => field)).toEqual(['smb_message_echoes', 'calls']);
  const action = JSON.stringify({ buttons: [{ type: 'reply', reply: { id: 'a', title: 'A' } }] });
  const interactive = { type: 'button', body: { text: 'Pick' }, action };
  expect((await send({ type: 'interactive', interactive })).status).toBe(200);
});

test('a new template sends once it is approved, and events change what is listed', async () => {
  const { mock, call, send } = await rigWithWebhooks({ templates: [] });
  const named = { name: 'left', language: 'en_GB' };
  const body = JSON.stringify({ ...named, category: 'UTILITY', components: [{ type: 'BODY', text: 'Left' }] });
  await call(`${WABA}/message_templates`, { method: 'POST', body });
  expect((await send(template('left'))).code).toBe(132001);
  for (const change of [{ event: 'APPROVED' }, { category: 'MARKETING' }, { quality: 'RED' }])
    await mock.templateEvent({ wabaId: WABA, ...named, ...change });
  expect((await send(template('left'))).status).toBe(200);
  expect((await call(`${WABA}/message_templates`)).body.data).toMatchObject([
    { status: 'APPROVED', category: 'MARKETING', quality_score: { score: 'RED' } },
  ]);
});
