import type { Pricing } from '../core/message.js';
import type { InboundUpdate, ProviderUpdate } from '../core/provider-update.js';
import { asList, asObject, asText, type JsonObject } from '../schema/json.js';
import { describeError, outcomeOfError } from './errors.js';
import { aliasOf } from './recipient.js';
import { isTerm } from './terms.js';

// The items of a webhook that concern one number: statuses, messages, calls, echoes, preferences and errors.

export interface ItemKind {
  /** The item's fields that name the person. */
  personFields: string[];
  /** Undefined for a malformed item. */
  read(item: JsonObject, person: Person, nowMs: number): ProviderUpdate | undefined;
}

export interface Person {
  aliases: string[];
  profileName: string | undefined;
}

const OTHER: ProviderUpdate = { kind: 'other' };
const LATEST_SECONDS = 1e11;

const RECEIPT_OF_STATUS = new Map<string, 'sent' | 'delivered' | 'read'>([
  ['sent', 'sent'],
  ['delivered', 'delivered'],
  ['read', 'read'],
  ['played', 'read'],
]);

export const CONTACT_FIELDS = ['wa_id', 'user_id', 'parent_user_id'];

const RECIPIENT_FIELDS = ['recipient_id', 'recipient_user_id', 'recipient_parent_user_id'];
const SENDER_FIELDS = ['from', 'from_user_id', 'from_parent_user_id'];

const MESSAGE_ITEMS: Record<string, ItemKind> = {
  statuses: { personFields: RECIPIENT_FIELDS, read: readStatus },
  messages: { personFields: SENDER_FIELDS, read: readMessage },
  user_preferences: { personFields: CONTACT_FIELDS, read: readPreference },
  errors: { personFields: [], read: readError },
};

/** By the webhook's field, and then by the key of the list that holds them. */
export const ITEM_KINDS: ReadonlyMap<string, [key: string, kind: ItemKind][]> = new Map(
  Object.entries<Record<string, ItemKind>>({
    messages: MESSAGE_ITEMS,
    user_preferences: MESSAGE_ITEMS,
    smb_message_echoes: { message_echoes: { personFields: ['to', 'to_user_id', 'to_parent_user_id'], read: readEcho } },
    calls: {
      calls: { personFields: SENDER_FIELDS, read: readCall },
      statuses: { personFields: RECIPIENT_FIELDS, read: readCallStatus },
    },
  }).map(([field, kinds]) => [field, Object.entries(kinds)]),
);

export function aliasesIn(source: JsonObject, fields: string[]): string[] {
  return fields.map((field) => aliasOf(source[field])).filter((alias) => alias !== undefined);
}

function readStatus(item: JsonObject, { aliases }: Person, nowMs: number): ProviderUpdate | undefined {
  const providerId = asText(item.id);
  const status = asText(item.status);
  if (providerId === undefined || status === undefined) return undefined;
  const receipt = RECEIPT_OF_STATUS.get(status);
  if (receipt === undefined && status !== 'failed') return OTHER;
  return {
    kind: 'status',
    providerId,
    callbackData: asText(item.biz_opaque_callback_data),
    atMs: timeOf(item) ?? nowMs,
    // A group's id is no name of its members.
    aliases: item.recipient_type === 'group' ? [] : aliases,
    result: receipt ? { kind: receipt } : outcomeOfError(asList(item.errors)[0]),
    pricing: pricingOf(asObject(item.pricing)),
  };
}

function pricingOf({ category, type, billable }: JsonObject): Pricing | undefined {
  if (!isTerm(category)) return undefined;
  // Meta is retiring `billable`, after which the type says it.
  return {
    category: category.replaceAll('-', '_'),
    type: isTerm(type) ? type : null,
    billable: typeof billable === 'boolean' ? billable : type === 'regular',
  };
}

function readMessage(item: JsonObject, { aliases, profileName }: Person): ProviderUpdate | undefined {
  const atMs = timeOf(item);
  // Dating a message by its arrival would let a week-old redelivery open the window.
  if (atMs === undefined || aliases.length === 0) return undefined;
  const isNotice = item.type === 'system';
  const renamed = isNotice
    ? aliasesIn(asObject(item.system), [...CONTACT_FIELDS, 'previous_user_id', 'new_wa_id'])
    : [];
  return {
    kind: 'inbound',
    providerId: asText(item.id),
    atMs,
    aliases: [...new Set([...aliases, ...renamed])],
    opensWindow: !isNotice && item.group_id === undefined,
    message: item,
    profileName,
    ...wordsOf(item),
    quotedId: asText(asObject(item.context).id),
  };
}

function wordsOf(item: JsonObject): Pick<InboundUpdate, 'text' | 'button'> {
  const { button_reply, list_reply } = asObject(item.interactive);
  const { text, payload, title = text, id = payload } = asObject(item.button ?? button_reply ?? list_reply);
  return { text: asText(title) ?? asText(asObject(item.text).body), button: asText(id) ?? asText(title) };
}

function readEcho(item: JsonObject, { aliases }: Person): ProviderUpdate | undefined {
  const atMs = timeOf(item);
  if (atMs === undefined || aliases.length === 0) return undefined;
  // Changing or deleting an old message is no answer.
  if (item.type === 'edit' || item.type === 'revoke') return OTHER;
  return { kind: 'echo', providerId: asText(item.id), atMs, aliases, message: item };
}

function readCall(item: JsonObject, person: Person): ProviderUpdate {
  return item.event === 'connect' && item.direction === 'USER_INITIATED' ? callOf(item, person) : OTHER;
}

function readCallStatus(item: JsonObject, person: Person): ProviderUpdate {
  return item.status === 'ACCEPTED' ? callOf(item, person) : OTHER;
}

function callOf(item: JsonObject, { aliases }: Person): ProviderUpdate {
  const [providerId, atMs] = [asText(item.id), timeOf(item)];
  return providerId && atMs && aliases.length > 0 ? { kind: 'call', providerId, atMs, aliases } : OTHER;
}

function readPreference(item: JsonObject, { aliases }: Person, nowMs: number): ProviderUpdate | undefined {
  if (aliases.length === 0) return undefined;
  const { value, category = 'marketing_messages' } = item;
  if (category !== 'marketing_messages' || (value !== 'stop' && value !== 'resume')) return OTHER;
  return { kind: 'preference', atMs: timeOf(item) ?? nowMs, aliases, marketing: value };
}

function readError(item: JsonObject): ProviderUpdate | undefined {
  const { code, message } = describeError(item);
  if (code === null) return undefined;
  const outcome = outcomeOfError(item);
  // Such an error names no person and no template, so only the wider scopes can be acted on.
  if (outcome.kind === 'throttled' && outcome.scope !== 'recipient') return { kind: 'trouble', outcome };
  if (outcome.kind === 'held' && outcome.scope !== 'template') return { kind: 'trouble', outcome };
  return { kind: 'advice', message: `Meta reported error ${code}: ${message}` };
}

/** Meta writes Unix seconds, as text in some places and as a number in others. */
export function timeOf({ timestamp }: JsonObject): number | undefined {
  const seconds = typeof timestamp === 'string' || typeof timestamp === 'number' ? Number(timestamp) : 0;
  return seconds > 0 && seconds < LATEST_SECONDS ? Math.round(seconds * 1000) : undefined;
}
