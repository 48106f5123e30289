import { type Static, Type } from '@sinclair/typebox';
import type { Json } from './ledger.js';
import { assertFits } from './misfit.js';
import { metadataOf, reportsToApp, wabaIdOf } from './numbers.js';
import { oneOf, settings } from './options.js';
import type { Provider } from './provider.js';
import { nowMs, unixSeconds } from './time.js';
import { NO_ANSWER } from './webhook-poster.js';

const word = Type.String({ minLength: 1 });
const customer = { phoneNumberId: word, ...settings({ from: word, userId: word }).properties };

const inboundSchema = Type.Object(
  {
    ...customer,
    ...settings({
      text: Type.String(),
      name: Type.String(),
      atMs: Type.Number(),
      id: word,
      /** The wamid of the message that is quoted, or whose button is tapped. */
      quote: word,
      /** A tap on a template's quick reply. */
      button: Type.Object({ text: word, payload: Type.Optional(word) }),
      /** It can then be downloaded. `text` becomes its caption. */
      attachment: Type.Object({
        mimeType: word,
        bytes: Type.Union([Type.String(), Type.Uint8Array()], { description: 'text or a Buffer' }),
        filename: Type.Optional(word),
      }),
      /** In place of `text`: the message's `type` and content, as Meta writes them. */
      content: Type.Unsafe<Json>(Type.Object({ type: word })),
    }).properties,
  },
  { additionalProperties: false },
);
const atMs = Type.Optional(Type.Number());
const contactSchema = Type.Object({ ...customer, atMs });
const preferenceSchema = Type.Object({ ...customer, value: oneOf('stop', 'resume'), atMs });
const echoSchema = Type.Object({ phoneNumberId: word, to: word, text: Type.Optional(Type.String()), atMs });

export type Inbound = Static<typeof inboundSchema>;
export type Contact = Static<typeof contactSchema>;
export type Echo = Static<typeof echoSchema>;
export type Preference = Static<typeof preferenceSchema>;

export function customerWrites(provider: Provider, inbound: Inbound): Promise<number> {
  assertFits(inboundSchema, inbound, 'inbound');
  const { options, people, limits } = provider;
  const { phoneNumberId, quote, name = 'Customer', atMs = Date.now(), id = provider.newWamid() } = inbound;
  const person = people.meet(inbound, options);
  const userId = inbound.userId ?? people.userIdOf(person);
  people.noteInbound(phoneNumberId, person, atMs);
  limits.takeThroughput(options, { phoneNumberId, endpoint: 'messages', atMs: nowMs() }, 'always');
  const context = quote && { from: metadataOf(options, phoneNumberId).display_phone_number, id: quote };
  const content = { context, ...contentOf(provider, inbound) };
  return postForNumber(provider, phoneNumberId, 'messages', {
    contacts: [{ profile: { name }, wa_id: person.waId, user_id: userId }],
    messages: [{ id, from: person.waId, from_user_id: userId, timestamp: String(unixSeconds(atMs)), ...content }],
  });
}

export function setPreference(provider: Provider, preference: Preference): Promise<number> {
  assertFits(preferenceSchema, preference, 'preference');
  const { options, people } = provider;
  const { phoneNumberId, value, atMs } = preference;
  const person = people.meet(preference, options);
  people.setStopped(phoneNumberId, person, value === 'stop');
  const contact = { wa_id: person.waId, user_id: preference.userId ?? people.userIdOf(person) };
  const detail = value === 'stop' ? 'Marketing stopped' : 'Marketing resumed';
  return postForNumber(provider, phoneNumberId, 'user_preferences', {
    contacts: [contact],
    user_preferences: [{ ...contact, category: 'marketing_messages', value, detail, timestamp: unixSeconds(atMs) }],
  });
}

/** The customer calls the business, which opens the window whether or not anybody answers. */
export function customerCalls(provider: Provider, call: Contact): Promise<number> {
  assertFits(contactSchema, call, 'call');
  const { options, people } = provider;
  const { phoneNumberId, atMs = Date.now() } = call;
  const person = people.meet(call, options);
  const userId = call.userId ?? people.userIdOf(person);
  people.noteInbound(phoneNumberId, person, atMs);
  const id = provider.newWamid().replace('wamid', 'wacid');
  const timestamp = String(unixSeconds(atMs));
  return postForNumber(provider, phoneNumberId, 'calls', {
    contacts: [{ wa_id: person.waId, user_id: userId }],
    calls: [{ id, from: person.waId, from_user_id: userId, event: 'connect', direction: 'USER_INITIATED', timestamp }],
  });
}

/** Staff answer the customer from the WhatsApp Business app. */
export function staffWrites(provider: Provider, echo: Echo): Promise<number> {
  assertFits(echoSchema, echo, 'echo');
  const { phoneNumberId, to, text = 'Hello', atMs } = echo;
  const { display_phone_number: from } = metadataOf(provider.options, phoneNumberId);
  const { waId } = provider.people.meet({ from: to }, provider.options);
  const timestamp = String(unixSeconds(atMs));
  return postForNumber(provider, phoneNumberId, 'smb_message_echoes', {
    message_echoes: [{ id: provider.newWamid(), from, to: waId, timestamp, type: 'text', text: { body: text } }],
  });
}

function contentOf({ media }: Provider, { phoneNumberId, text, content, button, attachment }: Inbound): Json {
  if (content) return content;
  if (button) return { type: 'button', button: { payload: button.text, ...button } };
  if (!attachment) return { type: 'text', text: { body: text ?? 'Hello' } };
  const { mimeType, filename } = attachment;
  const { id, sha256 } = media.addInbound(phoneNumberId, mimeType, Buffer.from(attachment.bytes));
  const type = mimeType === 'image/webp' ? 'sticker' : (/^(image|audio|video)\//.exec(mimeType)?.[1] ?? 'document');
  const voice = mimeType.startsWith('audio/ogg') || undefined;
  return { type, [type]: { id, mime_type: mimeType, sha256, filename, caption: text, voice } };
}

export function postForNumber(provider: Provider, phoneNumberId: string, field: string, items: Json): Promise<number> {
  const { options, webhooks } = provider;
  if (field === 'messages' && !reportsToApp(options, phoneNumberId)) return Promise.resolve(NO_ANSWER);
  const value = { messaging_product: 'whatsapp', metadata: metadataOf(options, phoneNumberId), ...items };
  return webhooks.postEntry({ id: wabaIdOf(options, phoneNumberId), changes: [{ field, value }] });
}
