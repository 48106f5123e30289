import { createHmac, timingSafeEqual } from 'node:crypto';
import { flatMap } from '../core/collections.js';
import type { ProviderUpdate } from '../core/provider-update.js';
import { asList, asObject, asText, isObject, type JsonObject, nestsPast } from '../schema/json.js';
import { readAccountField } from './account-updates.js';
import { aliasesIn, CONTACT_FIELDS, ITEM_KINDS, type ItemKind, timeOf } from './conversation-updates.js';
import { idOf } from './terms.js';

export interface WebhookItem {
  wabaId: string | undefined;
  phoneNumberId: string | undefined;
  update: ProviderUpdate;
  /** When it happened, which the provider says of its account and templates. */
  atMs?: number | undefined;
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
const MALFORMED = undefined;
type Reading = WebhookItem | typeof MALFORMED;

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
export function readWebhook(payload: unknown, nowMs = Date.now()): { items: WebhookItem[]; malformed: number } {
  const readings = readEach(asObject(payload).entry, ({ id, time, changes }) =>
    readEach(changes, ({ field = 'messages', value }) =>
      typeof field === 'string' && isObject(value)
        ? readChange({ entry: { id, time }, field, value }, nowMs)
        : [MALFORMED],
    ),
  );
  const items = readings.filter((reading) => reading !== MALFORMED);
  return { items, malformed: readings.length - items.length };
}

function readEach(list: unknown, read: (item: JsonObject) => Reading[]): Reading[] {
  return Array.isArray(list) ? flatMap(list, (item) => (isObject(item) ? read(item) : [MALFORMED])) : [MALFORMED];
}

function readChange(change: Change, nowMs: number): Reading[] {
  const { entry, field, value } = change;
  if (nestsPast(entry, 1) || nestsPast([value.metadata, value.messaging_product], MAX_NESTING)) return [MALFORMED];
  const kinds = (ITEM_KINDS.get(field) ?? []).filter(([key]) => key in value);
  if (kinds.length > 0) return readItems(change, kinds, nowMs);
  const update = nestsPast(value, MAX_NESTING) ? MALFORMED : readAccountField(field, value);
  return [update && itemOf(change, update, () => value)];
}

function readItems(change: Change, kinds: [string, ItemKind][], nowMs: number): Reading[] {
  const { value } = change;
  const contacts = asList(value.contacts).filter(
    (contact): contact is JsonObject => isObject(contact) && !nestsPast(contact, MAX_NESTING),
  );
  const contactOfAlias = new Map<string, JsonObject>();
  for (const contact of contacts)
    for (const alias of aliasesIn(contact, CONTACT_FIELDS)) contactOfAlias.set(alias, contact);
  // A message's `from` may differ from its contact's `wa_id`. With one of each, they are still the same person.
  const onlySender =
    contacts.length === 1 && asList(value.messages).length === 1 && !value.statuses ? contacts[0] : undefined;

  return flatMap(kinds, ([key, kind]) =>
    readEach(value[key] ?? [], (item) => {
      if (nestsPast(item, MAX_NESTING)) return [MALFORMED];
      const named = aliasesIn(item, kind.personFields);
      const contact =
        named.map((alias) => contactOfAlias.get(alias)).find(Boolean) ?? (key === 'messages' ? onlySender : undefined);
      const aliases = [...new Set(named.concat(aliasesIn(asObject(contact), CONTACT_FIELDS)))];
      const update = kind.read(item, { aliases, profileName: asText(asObject(contact?.profile).name) }, nowMs);
      const valueAlone = (callbackData?: string | null): JsonObject => ({
        messaging_product: value.messaging_product,
        metadata: value.metadata,
        contacts: contact && [contact],
        [key]: [key === 'statuses' ? withCallbackData(item, callbackData) : item],
      });
      return [update && itemOf(change, update, valueAlone)];
    }),
  );
}

function withCallbackData(status: JsonObject, callbackData: string | null | undefined): JsonObject {
  return callbackData === undefined ? status : { ...status, biz_opaque_callback_data: callbackData ?? undefined };
}

function itemOf(
  { entry, field, value }: Change,
  update: ProviderUpdate,
  valueAlone: (callbackData?: string | null) => JsonObject,
): WebhookItem {
  return {
    // A partner's webhook has the partner's own id in its entry.
    wabaId: idOf(asObject(value.waba_info).waba_id) ?? idOf(entry.id),
    phoneNumberId: idOf(asObject(value.metadata).phone_number_id),
    update,
    atMs: timeOf({ timestamp: entry.time }),
    envelope: (callbackData) =>
      asciiJson({
        object: 'whatsapp_business_account',
        entry: [{ ...entry, changes: [{ value: valueAlone(callbackData), field }] }],
      }),
  };
}

/** As Meta writes it. Some receivers escape a body before they check its signature, which changes nothing in this form. */
function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
