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
const updatesOf = (payload) => readWebhook(payload, 0).items.map(({ update }) => update);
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
  expect(readWebhook(mixed).items).toMatchObject([
    {
      wabaId: '1',
      phoneNumberId: '2',
      update: {
        kind: 'status',
        callbackData: 'ours',
        atMs: 17e11,
        aliases: [first.wa_id, 'GB.1'],
        result: { kind: 'read' },
      },
    },
    { update: { kind: 'inbound', aliases: ['GB.2'], opensWindow: true, profileName: 'Second', message: inbound } },
  ]);
});

test('an envelope holds one update and its contact, in ASCII', () => {
  const [receipt, message] = readWebhook(mixed).items;
  expect(receipt.envelope()).toMatch(/^[ -~]+$/);
  expect(JSON.parse(receipt.envelope())).toEqual(messages({ contacts: [first], statuses: [status] }));
  expect(JSON.parse(message.envelope('x'))).toEqual(messages({ contacts: [second], messages: [inbound] }));
  expect(updatesOf(JSON.parse(receipt.envelope('theirs')))[0].callbackData).toBe('theirs');
  expect(receipt.envelope(null)).not.toContain('biz_opaque_callback_data');
});

test('sets malformed items aside and keeps the rest', () => {
  const deep = { ...status, extra: JSON.parse(`${'['.repeat(20_000)}${']'.repeat(20_000)}`) };
  const { items, malformed } = readWebhook(
    messages({ statuses: [null, {}, deep, ...Array(3000).fill(status)], messages: 5 }),
  );
  expect([items.length, malformed]).toEqual([3000, 4]);
});

const template = { message_template_name: 'sale', message_template_language: 'en-GB' };
const restriction = {
  event: 'ACCOUNT_RESTRICTION',
  restriction_info: [{ restriction_type: 'RESTRICTED_BIZ_INITIATED_MESSAGING' }],
};
const tapped = (content) => messages({ messages: [{ ...inbound, text: undefined, ...content }] });
const call = { id: 'wacid.1', from: first.wa_id, event: 'connect', timestamp: '1700000000' };
const echo = { id: 'wamid.3', from: '447700900001', to: first.wa_id, timestamp: '1700000000', type: 'text' };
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
    { kind: 'limit', messagingLimit: 2000 },
  ],
  ...[
    ['TIER_2K', 2000],
    ['TIER_50', 50],
    ['TIER_UNLIMITED', null],
    ['UNLIMITED', null],
    [-1, null],
    ['TIER_NEW', null],
  ].map(([limit, messagingLimit]) => [
    webhook('business_capability_update', { max_daily_conversations_per_business: limit }),
    { kind: 'limit', messagingLimit },
  ]),
  [
    webhook('template_category_update', { ...template, previous_category: 'UTILITY', new_category: 'MARKETING' }),
    { kind: 'template', change: { category: 'marketing' }, usable: undefined },
  ],
  [
    webhook('template_category_update', { ...template, new_category: 'UTILITY', correct_category: 'MARKETING' }),
    { kind: 'advice' },
  ],
  [
    messages({ statuses: [{ ...status, pricing: { category: 'authentication-international', type: 'regular' } }] }),
    { pricing: { category: 'authentication_international', type: 'regular', billable: true } },
  ],
  [
    messages({ messages: [{ ...inbound, context: { id: 'wamid.1' } }] }),
    { text: 'Olá', button: undefined, quotedId: 'wamid.1' },
  ],
  [tapped({ button: { text: 'Stop', payload: 'p' } }), { text: 'Stop', button: 'p' }],
  [tapped({ interactive: { list_reply: { id: 'r', title: 'Red' } } }), { text: 'Red', button: 'r' }],
  [tapped({ image: { caption: 'stop' } }), { text: undefined }],
  [webhook('calls', { calls: [{ ...call, direction: 'USER_INITIATED' }] }), { kind: 'call', aliases: [first.wa_id] }],
  [webhook('calls', { calls: [{ ...call, direction: 'BUSINESS_INITIATED' }] }), { kind: 'other' }],
  [webhook('calls', { statuses: [{ ...status, type: 'call', status: 'ACCEPTED' }] }), { kind: 'call' }],
  [webhook('calls', { statuses: [{ ...status, type: 'call', status: 'RINGING' }] }), { kind: 'other' }],
  [webhook('smb_message_echoes', { message_echoes: [echo] }), { kind: 'echo', aliases: [first.wa_id] }],
  [webhook('smb_message_echoes', { message_echoes: [{ ...echo, type: 'revoke' }] }), { kind: 'other' }],
  [webhook('standby', { messages: [inbound] }), { kind: 'other' }],
];

test.each(samples)('reads sample %#', (payload, update) => {
  expect(updatesOf(payload)).toMatchObject([update]);
});

test('a damaged webhook never throws, and each envelope reads back as the same update', () => {
  const damage = (payload, position, junk) => {
    let seen = 0;
    return JSON.parse(JSON.stringify(payload, (_, part) => (seen++ === position ? junk : part)));
  };
  const payloads = fc.constantFrom(mixed, ...samples.map(([payload]) => payload));
  fc.assert(
    fc.property(payloads, fc.nat(35), fc.jsonValue({ maxDepth: 2 }), (payload, position, junk) => {
      for (const { update, envelope } of readWebhook(damage(payload, position, junk), 0).items) {
        expect(updatesOf(JSON.parse(envelope()))).toEqual([update]);
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
