import type { HoldScope } from '../core/outcome.js';
import type { TemplateFacts } from '../core/provider-facts.js';
import type { ProviderUpdate, TemplateUpdate } from '../core/provider-update.js';
import { asList, asObject, asText, type JsonObject } from '../schema/json.js';
import { normalLanguage } from './language.js';
import { categoryOf, digitsOf, messagingLimitOf, qualityOf, statusOf, templateNameOf } from './terms.js';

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

/** These leave a template's status as it is. */
const WARNINGS = new Set(['FLAGGED', 'LOCKED']);

/** By the event of an `account_update`, or by its ban state or restriction. The widest scope comes first. */
const HOLDS: [sign: string, scope: HoldScope, cause: string][] = [
  ['DISABLE', 'account', 'account_disabled'],
  ['ACCOUNT_DELETED', 'account', 'account_deleted'],
  ['ACCOUNT_OFFBOARDED', 'account', 'account_offboarded'],
  ['RESTRICTED_CUSTOMER_INITIATED_MESSAGING', 'account', 'account_restricted'],
  ['RESTRICTED_BIZ_INITIATED_MESSAGING', 'outreach', 'outreach_restricted'],
];

const READER_OF_FIELD = new Map<string, (value: JsonObject) => ProviderUpdate | undefined>([
  ['message_template_status_update', readTemplateStatus],
  [
    'message_template_quality_update',
    (value) => templateUpdate(value, { quality: qualityOf(value.new_quality_score) }),
  ],
  ['template_category_update', readTemplateCategory],
  ['account_update', readAccountUpdate],
  ['account_alerts', readAccountAlert],
  ['business_capability_update', readCapability],
  [
    'phone_number_quality_update',
    (value) => ({ kind: 'number', phoneNumber: digitsOf(value.display_phone_number), event: word(value.event) }),
  ],
]);

/** Undefined for a malformed value. */
export function readAccountField(field: string, value: JsonObject): ProviderUpdate | undefined {
  const read = READER_OF_FIELD.get(field);
  return read ? read(value) : { kind: 'other' };
}

function templateUpdate(value: JsonObject, change: Partial<TemplateFacts>): TemplateUpdate | undefined {
  const named = templateNameOf(value.message_template_name, value.message_template_language);
  const said = { usable: undefined, cause: '', reason: undefined };
  return named && { kind: 'template', ...named, change, ...said };
}

function readTemplateStatus(value: JsonObject): ProviderUpdate | undefined {
  const event = asObject(value.other_info).title === 'UNPAUSE' ? 'REINSTATED' : asText(value.event);
  if (event === undefined) return undefined;
  if (WARNINGS.has(event)) return templateAdvice(value, `is now ${event}`);
  const usable = USABLE_AFTER_EVENT.get(event);
  const category = categoryOf(value.message_template_category);
  const status = usable ? 'approved' : statusOf(event);
  const update = templateUpdate(value, { status, ...(category && { category }) });
  const reason = value.reason === 'NONE' ? undefined : asText(value.reason);
  return update && { ...update, usable, cause: `template_${statusOf(event)}`, reason };
}

function readTemplateCategory(value: JsonObject): ProviderUpdate | undefined {
  // An advance notice names the coming category, and its `new_category` is still the present one.
  if (value.correct_category !== undefined && value.correct_category !== value.new_category)
    return templateAdvice(value, `is moving to the category ${word(value.correct_category)}`);
  return templateUpdate(value, { category: categoryOf(value.new_category) });
}

function readAccountAlert(value: JsonObject): ProviderUpdate {
  const { alert_type } = { ...value, ...asObject(value.alert_info) };
  return advice(`Meta reported ${word(alert_type)} for the account. See WhatsApp Manager.`);
}

function readAccountUpdate(value: JsonObject): ProviderUpdate {
  const restrictions = asList(value.restriction_info).map((info) => asObject(info).restriction_type);
  // Meta has written the ban state both alone and in a list.
  const signs = [value.event, asObject(value.ban_info).waba_ban_state, restrictions].flat();
  if (signs.includes('REINSTATE') || signs.includes('ACCOUNT_RECONNECTED')) return { kind: 'restored' };
  if (value.event === 'PARTNER_REMOVED')
    return advice(
      'Meta reported PARTNER_REMOVED: the business has taken back access to its account. Connect it again.',
    );
  const hold = HOLDS.find(([sign]) => signs.includes(sign));
  if (hold === undefined) return advice(`Meta reported ${word(value.event)} for the account. See WhatsApp Manager.`);
  const [sign, scope, cause] = hold;
  return {
    kind: 'trouble',
    outcome: { kind: 'held', scope, cause, error: { code: null, message: `Meta reported ${sign}` } },
  };
}

function readCapability(value: JsonObject): ProviderUpdate {
  const limit = value.max_daily_conversations_per_business ?? value.max_daily_conversation_per_phone;
  if (limit === undefined) return { kind: 'other' };
  return { kind: 'limit', messagingLimit: messagingLimitOf(limit) };
}

function advice(message: string): ProviderUpdate {
  return { kind: 'advice', message };
}

function templateAdvice(value: JsonObject, change: string): ProviderUpdate {
  const language = normalLanguage(word(value.message_template_language));
  return { kind: 'advice', message: change, template: { name: word(value.message_template_name), language } };
}

function word(value: unknown): string {
  return typeof value === 'number' ? String(value) : (asText(value)?.slice(0, 100) ?? 'unknown');
}
