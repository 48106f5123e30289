import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readWebhook, signWebhook, verifySignature } from '../../src/whatsapp/webhook.js';

const metadata = { display_phone_number: '447700900001', phone_number_id: '2' };
const first = { profile: { name: 'Zoë 👍' }, wa_id: '447700900123', user_id: 'GB.1' };
const second = { profile: { name: 'Second' }, user_id: 'GB.2' };
const status = {
  id: 'wamid.1',
  status: 'played',
  timestamp: '1700000000',
  recipient_id: first.wa_id,
  biz_opaque_callback_data: 'ours',
};
const inbound = { id: 'wamid.2', from_user_id: 'GB.2', timestamp: '1700000001', type: 'text', text: { body: 'Olá' } };

const webhook = (field, value) => ({
  object: 'whatsapp_business_account',
  entry: [{ id: '1', changes: [{ field, value }] }],
});
const messages = (value) => webhook('messages', { messaging_product: 'whatsapp', metadata, ...value });
const newsOf = (payload) => readWebhook(payload, 0).updates.map(({ news }) => news);
const mixed = messages({ contacts: [first, second], statuses: [status], messages: [inbound] });

test('verifies the raw bytes', () => {
  const body = '{"a":"\\u00e9"}';
  const signature = signWebhook(body, 'secret');
  expect(verifySignature(Buffer.from(body), signature, 'secret')).toBe(true);
  expect(verifySignature(Buffer.from('{"a":"é"}'), signature, 'secret')).toBe(false);
  for (const header of [undefined, '', 'é'.repeat(71), signWebhook(body, 'other')]) {
    expect(verifySignature(Buffer.from(body), header, 'secret')).toBe(false);
  }
});

test('gives each item its own update and person', () => {
  expect(readWebhook(mixed).updates).toMatchObject([
    {
      wabaId: '1',
      phoneNumberId: '2',
      news: {
        kind: 'status',
        callbackData: 'ours',
        atMs: 17e11,
        aliases: [first.wa_id, 'GB.1'],
        result: { kind: 'read' },
      },
    },
    { news: { kind: 'inbound', aliases: ['GB.2'], opensWindow: true, profileName: 'Second', message: inbound } },
  ]);
});

test('an envelope holds one update and its contact, in ASCII', () => {
  const [receipt, message] = readWebhook(mixed).updates;
  expect(receipt.envelope()).toMatch(/^[ -~]+$/);
  expect(JSON.parse(receipt.envelope())).toEqual(messages({ contacts: [first], statuses: [status] }));
  expect(JSON.parse(message.envelope('x'))).toEqual(messages({ contacts: [second], messages: [inbound] }));
  expect(newsOf(JSON.parse(receipt.envelope('theirs')))[0].callbackData).toBe('theirs');
  expect(receipt.envelope(null)).not.toContain('biz_opaque_callback_data');
});

test('sets malformed items aside and keeps the rest', () => {
  const deep = { ...status, extra: JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`) };
  const { updates, malformed } = readWebhook(
    messages({ statuses: [null, {}, deep, ...Array(3000).fill(status)], messages: 5 }),
  );
  expect([updates.length, malformed]).toEqual([3000, 4]);
});

const template = { message_template_name: 'sale', message_template_language: 'en-GB' };
const restriction = {
  event: 'ACCOUNT_RESTRICTION',
  restriction_info: [{ restriction_type: 'RESTRICTED_BIZ_INITIATED_MESSAGING' }],
};
const samples = [
  [
    messages({ statuses: [{ ...status, status: 'failed', errors: [{ code: 131047 }] }] }),
    { result: { reason: 'window_closed' } },
  ],
  [messages({ statuses: [{ ...status, status: 'deleted' }] }), { kind: 'other' }],
  [
    messages({ contacts: [first], messages: [{ from: '4477009001', timestamp: 1 }] }),
    { aliases: ['4477009001', first.wa_id, 'GB.1'] },
  ],
  [
    messages({ messages: [{ ...inbound, type: 'system', system: { user_id: 'GB.3' } }] }),
    { opensWindow: false, aliases: ['GB.2', 'GB.3'] },
  ],
  [messages({ messages: [{ ...inbound, group_id: 'g' }] }), { opensWindow: false }],
  [messages({ errors: [{ code: 130429 }] }), { kind: 'trouble', outcome: { kind: 'throttled', scope: 'number' } }],
  [messages({ errors: [{ code: 131000 }] }), { kind: 'advice' }],
  [
    webhook('user_preferences', { user_preferences: [{ user_id: 'GB.1', value: 'stop', timestamp: 5 }] }),
    { marketing: 'stop', atMs: 5000 },
  ],
  [
    webhook('message_template_status_update', { ...template, event: 'PAUSED' }),
    { language: 'en_GB', usable: false, cause: 'template_paused' },
  ],
  [webhook('message_template_status_update', { ...template, other_info: { title: 'UNPAUSE' } }), { usable: true }],
  [webhook('message_template_status_update', { ...template, event: 'FLAGGED' }), { kind: 'advice' }],
  [webhook('account_update', restriction), { kind: 'trouble', outcome: { scope: 'outreach' } }],
  [
    webhook('account_update', { event: 'DISABLED_UPDATE', ban_info: { waba_ban_state: 'REINSTATE' } }),
    { kind: 'restored' },
  ],
  [
    webhook('business_capability_update', { max_daily_conversations_per_business: 2000 }),
    { message: expect.stringContaining('2000') },
  ],
  [webhook('standby', { messages: [inbound] }), { kind: 'other' }],
];

test.each(samples)('reads sample %#', (payload, news) => {
  expect(newsOf(payload)).toMatchObject([news]);
});

test('a damaged webhook never throws, and each envelope reads back as the same news', () => {
  const damage = (payload, position, junk) => {
    let seen = 0;
    return JSON.parse(JSON.stringify(payload, (_, part) => (seen++ === position ? junk : part)));
  };
  const payloads = fc.constantFrom(mixed, ...samples.map(([payload]) => payload));
  fc.assert(
    fc.property(payloads, fc.nat(35), fc.jsonValue({ maxDepth: 2 }), (payload, position, junk) => {
      for (const { news, envelope } of readWebhook(damage(payload, position, junk), 0).updates) {
        expect(newsOf(JSON.parse(envelope()))).toEqual([news]);
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
