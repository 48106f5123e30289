import type { News } from '../core/news.js';
import type { HoldScope } from '../core/outcome.js';
import { asList, asObject, asText, type JsonObject } from '../schema/json.js';
import { normalLanguage } from './language.js';

// The webhook fields that concern a whole account or one of its templates.

const USABLE_AFTER_EVENT = new Map([
  ['APPROVED', true],
  ['REINSTATED', true],
  ['UNARCHIVED', true],
  ['PAUSED', false],
  ['DISABLED', false],
  ['REJECTED', false],
  ['ARCHIVED', false],
  ['PENDING_DELETION', false],
  ['DELETED', false],
]);

/** By the event of an `account_update`, or by its ban state or restriction. The widest scope comes first. */
const HOLDS: [sign: string, scope: HoldScope, cause: string][] = [
  ['DISABLE', 'account', 'account_disabled'],
  ['ACCOUNT_DELETED', 'account', 'account_deleted'],
  ['ACCOUNT_OFFBOARDED', 'account', 'account_offboarded'],
  ['RESTRICTED_CUSTOMER_INITIATED_MESSAGING', 'account', 'account_restricted'],
  ['RESTRICTED_BIZ_INITIATED_MESSAGING', 'outreach', 'outreach_restricted'],
];

const READER_OF_FIELD = new Map<string, (value: JsonObject) => News | undefined>([
  ['message_template_status_update', readTemplateStatus],
  ['account_update', readAccountUpdate],
  ['business_capability_update', readCapability],
  [
    'phone_number_quality_update',
    (value) => advice(`Meta reported ${word(value.event)} for a number. Check its rate.`),
  ],
  [
    'message_template_quality_update',
    (value) => templateAdvice(value, `is now rated ${word(value.new_quality_score)}`),
  ],
  [
    'template_category_update',
    (value) => templateAdvice(value, `is moving to the category ${word(value.correct_category ?? value.new_category)}`),
  ],
]);

/** Undefined for a malformed value. */
export function readAccountNews(field: string, value: JsonObject): News | undefined {
  const read = READER_OF_FIELD.get(field);
  return read ? read(value) : { kind: 'other' };
}

function readTemplateStatus(value: JsonObject): News | undefined {
  const name = asText(value.message_template_name);
  const language = asText(value.message_template_language);
  const event = asObject(value.other_info).title === 'UNPAUSE' ? 'REINSTATED' : asText(value.event);
  if (name === undefined || language === undefined || event === undefined) return undefined;
  const usable = USABLE_AFTER_EVENT.get(event);
  if (usable === undefined) return templateAdvice(value, `is now ${word(event)}`);
  return {
    kind: 'template',
    name,
    language: normalLanguage(language),
    usable,
    cause: `template_${event.toLowerCase()}`,
  };
}

function readAccountUpdate(value: JsonObject): News {
  const restrictions = asList(value.restriction_info).map((info) => asObject(info).restriction_type);
  // Meta has written the ban state both alone and in a list.
  const signs = [value.event, asObject(value.ban_info).waba_ban_state, restrictions].flat();
  if (signs.includes('REINSTATE') || signs.includes('ACCOUNT_RECONNECTED')) return { kind: 'restored' };
  const hold = HOLDS.find(([sign]) => signs.includes(sign));
  if (hold === undefined) return advice(`Meta reported ${word(value.event)} for the account. See WhatsApp Manager.`);
  const [sign, scope, cause] = hold;
  return {
    kind: 'trouble',
    outcome: { kind: 'held', scope, cause, error: { code: null, message: `Meta reported ${sign}` } },
  };
}

function readCapability(value: JsonObject): News {
  const limit = value.max_daily_conversations_per_business ?? value.max_daily_conversation_per_phone;
  if (limit === undefined) return { kind: 'other' };
  return advice(
    `The messaging limit is now ${limit === -1 ? 'UNLIMITED' : word(limit)}. Check the account's dailyRecipients.`,
  );
}

function advice(message: string): News {
  return { kind: 'advice', message };
}

function templateAdvice(value: JsonObject, change: string): News {
  const name = `${word(value.message_template_name)} (${normalLanguage(word(value.message_template_language))})`;
  return { kind: 'advice', message: `The template ${name} ${change}.`, unnamed: `A template ${change}.` };
}

function word(value: unknown): string {
  return typeof value === 'number' ? String(value) : (asText(value)?.slice(0, 100) ?? 'unknown');
}
