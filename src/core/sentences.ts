import type { Cause } from './explain.js';
import type { Outcome } from './outcome.js';
import type { TurnReason } from './scheduler/parts.js';
import { inFittingUnit } from './time.js';
import type { LaneReason, MessageState, SkipReason } from './words.js';

/** Each follows "waiting". */
export const WAITING: Record<Cause | 'store', string> = {
  turn: 'for its turn',
  slots: 'for a free slot',
  number_rate: 'for the number’s rate',
  account_rate: 'for the account’s rate',
  daily_limit: 'for the account’s daily limit of recipients',
  pair_rate: 'for the limit on messages to one recipient',
  conversation: 'behind an earlier message in the conversation',
  backoff: 'to be tried again after an error',
  held: 'for a hold to end',
  paused: 'for a pause to end',
  quota: 'for the tenant’s or the campaign’s own limit on bulk messages',
  category: 'for the provider to say whether its template is marketing',
  scheduled: 'for its start time',
  send_window: 'for the send window to open',
  upload: 'for its attachment to be uploaded',
  stopped: 'while fairlane was not running',
  store: 'for the store to commit',
};

/** Each follows "because". */
export const WHY_LANE: Record<LaneReason, string> = {
  campaign: 'it belongs to a campaign',
  requested: 'the caller asked for that lane',
  critical_template: 'its template is for authentication, or is one of the tenant’s criticalTemplates',
  template: 'its template is not one of the tenant’s criticalTemplates',
  batch: 'it is a free-form message that came in a batch',
  reply: 'it answers a customer who wrote to this number in the last 24 hours',
  reply_budget_spent: 'the tenant had used its repliesPerInbound since the customer last wrote',
  no_recent_inbound: 'the customer had not written to this number in the last 24 hours',
};

/** Each follows "because". */
export const WHY_SLOT: Record<TurnReason, string> = {
  uncontended: 'nothing else was ready',
  tenant_turn: 'only its lane had work ready, and it was this tenant’s turn',
  lane_priority: 'its lane was the most urgent one with work ready',
  lane_share: 'the more urgent lanes had used their turns of the round',
  strict_priority: 'its lane was the most urgent one with work ready, and the policy is strict',
  reserved_slot: 'a slot was reserved for its lane, while bulk had filled all that it may',
  promoted: 'its tenant had gone unserved in this lane for longer than promoteAfter',
  probe: 'it was chosen to test whether a hold could end',
};

/** Each follows "because". */
export const WHY_SKIPPED: Record<SkipReason, string> = {
  expired: 'its deadline passed',
  cancelled: 'it was cancelled',
  taken_over: 'its conversation was taken over',
  opted_out: 'the contact has opted out of campaigns',
  frequency_cap: 'the contact had been sent marketing too recently',
  caller_timeout: 'its caller had stopped waiting',
};

export const OUTCOMES: Record<Outcome['kind'], string> = {
  accepted: 'The provider accepted it',
  throttled: 'The provider asked for a slower pace',
  deferred: 'The provider could not take it just then',
  held: 'The provider refused it for a cause that holds other messages too',
  rejected: 'The provider rejected it',
  unknown: 'The request left, and no answer came',
  unsent: 'The request never left',
};

export const STATES: Record<MessageState, string> = {
  queued: 'It is queued',
  sending: 'It is being sent',
  accepted: 'The provider accepted it',
  sent: 'The provider sent it',
  delivered: 'It was delivered',
  read: 'It was read',
  failed: 'It failed',
  skipped: 'It was skipped',
  unknown: 'It may have been delivered, but no answer came',
};

export function spellDuration(ms: number): string {
  const [amount, unit] = inFittingUnit(ms);
  return `${Number(amount.toFixed(1))} ${unit}`;
}
