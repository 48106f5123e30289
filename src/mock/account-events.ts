import type { Json } from './ledger.js';
import { metadataOf, wabaIdOf } from './numbers.js';
import type { NumberOptions } from './options.js';
import type { Provider } from './provider.js';
import { statusAfter, type TemplateName } from './templates.js';
import { unixSeconds } from './time.js';

/** Give one of `event`, `category` and `quality`. */
export interface TemplateEvent extends TemplateName {
  /** Such as `APPROVED` or `PAUSED`. */
  event?: string;
  /** Such as `FIRST_PAUSE` or `UNPAUSE`. */
  title?: string;
  /** Such as `INVALID_FORMAT`. */
  reason?: string;
  category?: string;
  quality?: string;
}

export interface NumberEvent extends Pick<NumberOptions, 'messagingLimit' | 'throughputLevel' | 'quality'> {
  phoneNumberId: string;
}

/** Every other property goes into the webhook's `value`, such as `event` and `restriction_info`. */
export interface AccountEvent extends Json {
  wabaId: string;
  /** `account_update` unless given. */
  field?: string;
}

export function templateEvent(provider: Provider, given: TemplateEvent): Promise<number> {
  const { options, templates } = provider;
  const { wabaId, name, language, event, title, reason = 'NONE', category, quality } = given;
  const named = { wabaId, name, language: language.replace('-', '_') };
  const before = templates.change(options, named, {});
  const post = (field: string, value: Json): Promise<number> =>
    accountEvent(provider, {
      wabaId,
      field,
      message_template_id: Number(before.id),
      message_template_name: name,
      // Meta's events write en-US where sends write en_US.
      message_template_language: language.replace('_', '-'),
      ...value,
    });
  if (event) {
    templates.change(options, named, { status: statusAfter(event) });
    const value = { event, message_template_category: before.category, reason, other_info: title && { title } };
    return post('message_template_status_update', value);
  }
  if (category) {
    templates.change(options, named, { category });
    return post('template_category_update', { previous_category: before.category, new_category: category });
  }
  if (!quality) throw new TypeError('The template event changes nothing. Give event, category or quality.');
  templates.change(options, named, { quality_score: { score: quality } });
  const scores = { previous_quality_score: before.quality_score.score, new_quality_score: quality };
  return post('message_template_quality_update', scores);
}

/** Changes what look-ups say of the number, and posts the webhook that tells of it. */
export function numberEvent(provider: Provider, { phoneNumberId, ...changes }: NumberEvent): Promise<number> {
  const { numbers } = provider.options;
  provider.configure({ numbers: { ...numbers, [phoneNumberId]: { ...numbers?.[phoneNumberId], ...changes } } });
  const wabaId = wabaIdOf(provider.options, phoneNumberId);
  const limit = { max_daily_conversations_per_business: changes.messagingLimit };
  if (!changes.throughputLevel && !changes.quality)
    return accountEvent(provider, { wabaId, field: 'business_capability_update', ...limit });
  const { display_phone_number } = metadataOf(provider.options, phoneNumberId);
  const event = changes.throughputLevel ? 'THROUGHPUT_UPGRADE' : changes.quality === 'GREEN' ? 'UNFLAGGED' : 'FLAGGED';
  return accountEvent(provider, {
    wabaId,
    field: 'phone_number_quality_update',
    display_phone_number,
    event,
    ...limit,
  });
}

export function accountEvent(provider: Provider, event: AccountEvent): Promise<number> {
  const { wabaId, field = 'account_update', ...value } = event;
  return provider.webhooks.postEntry({ id: wabaId, time: unixSeconds(), changes: [{ field, value }] });
}
