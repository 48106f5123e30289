import { createHmac, timingSafeEqual } from 'node:crypto';
import type { News } from '../core/news.js';
import { asList, asObject, asText, isObject, type JsonObject, nestsPast } from '../schema/json.js';
import { readAccountNews } from './account-news.js';
import { aliasesIn, CONTACT_FIELDS, ITEM_KINDS } from './conversation-news.js';

export interface Update {
  wabaId: string | undefined;
  phoneNumberId: string | undefined;
  news: News;
  /**
   * A webhook body in Meta's format that holds this update alone, so that forwarding it shows nobody else's.
   * On a status, a string replaces `biz_opaque_callback_data` and null removes it.
   */
  envelope(callbackData?: string | null): string;
}

/** One element of `changes`, with what its envelope repeats of the entry around it. */
interface Change {
  entry: { id: unknown; time: unknown };
  field: string;
  value: JsonObject;
}

/** Deeper data could overflow the stack when it is written out again. */
const MAX_NESTING = 64;
const CONVERSATION_FIELDS = new Set(['messages', 'user_preferences']);
const MALFORMED = undefined;
type Reading = Update | typeof MALFORMED;

/** The value of `X-Hub-Signature-256`. */
export function signWebhook(body: string | Buffer, appSecret: string): string {
  return `sha256=${createHmac('sha256', appSecret).update(body).digest('hex')}`;
}

export function verifySignature(rawBody: Buffer, header: string | undefined, appSecret: string): boolean {
  const given = Buffer.from(header?.toLowerCase() ?? '');
  const expected = Buffer.from(signWebhook(rawBody, appSecret));
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Splits a parsed webhook into its updates. A malformed one is counted, and costs the others nothing. */
export function readWebhook(payload: unknown, nowMs = Date.now()): { updates: Update[]; malformed: number } {
  const readings = readEach(asObject(payload).entry, ({ id, time, changes }) =>
    readEach(changes, ({ field = 'messages', value }) =>
      typeof field === 'string' && isObject(value)
        ? readChange({ entry: { id, time }, field, value }, nowMs)
        : [MALFORMED],
    ),
  );
  const updates = readings.filter((reading) => reading !== MALFORMED);
  return { updates, malformed: readings.length - updates.length };
}

function readEach(list: unknown, read: (item: JsonObject) => Reading[]): Reading[] {
  return Array.isArray(list) ? list.flatMap((item) => (isObject(item) ? read(item) : [MALFORMED])) : [MALFORMED];
}

function readChange(change: Change, nowMs: number): Reading[] {
  const { entry, field, value } = change;
  if (nestsPast(entry, 1) || nestsPast([value.metadata, value.messaging_product], MAX_NESTING)) return [MALFORMED];
  if (CONVERSATION_FIELDS.has(field) && Object.keys(ITEM_KINDS).some((key) => key in value))
    return readItems(change, nowMs);
  const news = nestsPast(value, MAX_NESTING) ? MALFORMED : readAccountNews(field, value);
  return [news && updateOf(change, news, () => value)];
}

function readItems(change: Change, nowMs: number): Reading[] {
  const { value } = change;
  const contacts = asList(value.contacts).filter(
    (contact): contact is JsonObject => isObject(contact) && !nestsPast(contact, MAX_NESTING),
  );
  const contactOfAlias = new Map(
    contacts.flatMap((contact) => aliasesIn(contact, CONTACT_FIELDS).map((alias) => [alias, contact])),
  );
  // A message's `from` may differ from its contact's `wa_id`. With one of each, they are still the same person.
  const onlySender =
    contacts.length === 1 && asList(value.messages).length === 1 && !value.statuses ? contacts[0] : undefined;

  return Object.entries(ITEM_KINDS).flatMap(([key, kind]) =>
    readEach(value[key] ?? [], (item) => {
      if (nestsPast(item, MAX_NESTING)) return [MALFORMED];
      const named = aliasesIn(item, kind.personFields);
      const contact =
        named.map((alias) => contactOfAlias.get(alias)).find(Boolean) ?? (key === 'messages' ? onlySender : undefined);
      const aliases = [...new Set([...named, ...aliasesIn(asObject(contact), CONTACT_FIELDS)])];
      const news = kind.read(item, { aliases, profileName: asText(asObject(contact?.profile).name) }, nowMs);
      const valueAlone = (callbackData?: string | null): JsonObject => ({
        messaging_product: value.messaging_product,
        metadata: value.metadata,
        contacts: contact && [contact],
        [key]: [key === 'statuses' ? withCallbackData(item, callbackData) : item],
      });
      return [news && updateOf(change, news, valueAlone)];
    }),
  );
}

function withCallbackData(status: JsonObject, callbackData: string | null | undefined): JsonObject {
  return callbackData === undefined ? status : { ...status, biz_opaque_callback_data: callbackData ?? undefined };
}

function updateOf(
  { entry, field, value }: Change,
  news: News,
  valueAlone: (callbackData?: string | null) => JsonObject,
): Update {
  return {
    wabaId: idOf(entry.id),
    phoneNumberId: idOf(asObject(value.metadata).phone_number_id),
    news,
    envelope: (callbackData) =>
      asciiJson({
        object: 'whatsapp_business_account',
        entry: [{ ...entry, changes: [{ value: valueAlone(callbackData), field }] }],
      }),
  };
}

function idOf(value: unknown): string | undefined {
  return Number.isSafeInteger(value) ? String(value) : asText(value);
}

/** As Meta writes it. Some receivers escape a body before they check its signature, which changes nothing in this form. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
