import { type Static, Type } from '@sinclair/typebox';
import type { Json } from './ledger.js';
import { assertFits } from './misfit.js';
import { metadataOf, reportsToApp, wabaIdOf } from './numbers.js';
import { oneOf, settings } from './options.js';
import type { Provider } from './provider.js';
import type { TemplateName } from './templates.js';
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
      /** In place of `text`: the message's `type` and content, as Meta writes them. */
      content: Type.Unsafe<Json>(Type.Object({ type: word })),
    }).properties,
  },
  { additionalProperties: false },
);
const preferenceSchema = Type.Object({
  ...customer,
  value: oneOf('stop', 'resume'),
  atMs: Type.Optional(Type.Number()),
});

export type Inbound = Static<typeof inboundSchema>;
export type Preference = Static<typeof preferenceSchema>;

export interface TemplateEvent extends TemplateName {
  event: string;
  /** Such as `FIRST_PAUSE` or `UNPAUSE`. */
  title?: string;
}

/** Every other property goes into the webhook's `value`, such as `event` and `restriction_info`. */
export interface AccountEvent extends Json {
  wabaId: string;
  /** `account_update` unless given. */
  field?: string;
}

export function customerWrites(provider: Provider, inbound: Inbound): Promise<number> {
  assertFits(inboundSchema, inbound, 'inbound');
  const { options, people, limits } = provider;
  const { phoneNumberId, text = 'Hello', name = 'Customer', atMs = Date.now(), id = provider.newWamid() } = inbound;
  const person = people.meet(inbound, options);
  const userId = inbound.userId ?? people.userIdOf(person);
  people.noteInbound(phoneNumberId, person, atMs);
  limits.takeThroughput(options, { phoneNumberId, endpoint: 'messages', atMs: nowMs() }, 'always');
  const content = inbound.content ?? { type: 'text', text: { body: text } };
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

export function templateEvent(
  provider: Provider,
  { wabaId, name, language, event, title }: TemplateEvent,
): Promise<number> {
  const named = { wabaId, name, language: language.replace('-', '_') };
  const template = provider.templates.noteEvent(provider.options, named, event);
  return accountEvent(provider, {
    wabaId,
    field: 'message_template_status_update',
    event,
    message_template_id: Number(template.id),
    message_template_name: name,
    // Meta's events write en-US where sends write en_US.
    message_template_language: language.replace('_', '-'),
    message_template_category: template.category,
    reason: 'NONE',
    other_info: title && { title },
  });
}

export function accountEvent(provider: Provider, event: AccountEvent): Promise<number> {
  const { wabaId, field = 'account_update', ...value } = event;
  return provider.webhooks.postEntry({ id: wabaId, time: unixSeconds(), changes: [{ field, value }] });
}

export function postForNumber(provider: Provider, phoneNumberId: string, field: string, news: Json): Promise<number> {
  const { options, webhooks } = provider;
  if (field === 'messages' && !reportsToApp(options, phoneNumberId)) return Promise.resolve(NO_ANSWER);
  const value = { messaging_product: 'whatsapp', metadata: metadataOf(options, phoneNumberId), ...news };
  return webhooks.postEntry({ id: wabaIdOf(options, phoneNumberId), changes: [{ field, value }] });
}
