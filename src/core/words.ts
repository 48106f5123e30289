/** Most urgent first. */
export const LANES = ['critical', 'interactive', 'bulk'] as const;
export type Lane = (typeof LANES)[number];

export const LANE_REASONS = [
  'campaign',
  'requested',
  'critical_template',
  'template',
  'batch',
  'reply',
  'reply_budget_spent',
  'no_recent_inbound',
] as const;
export type LaneReason = (typeof LANE_REASONS)[number];

export const MESSAGE_STATES = [
  'queued',
  'sending',
  'accepted',
  'sent',
  'delivered',
  'read',
  'failed',
  'skipped',
  'unknown',
] as const;
export type MessageState = (typeof MESSAGE_STATES)[number];

export const SKIP_REASONS = [
  'expired',
  'cancelled',
  'taken_over',
  'opted_out',
  'frequency_cap',
  'caller_timeout',
] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

export const WAIT_REASONS = [
  'turn',
  'slots',
  'number_rate',
  'account_rate',
  'daily_limit',
  'pair_rate',
  'conversation',
  'backoff',
  'held',
  'paused',
  'quota',
  'category',
  'scheduled',
  'send_window',
  'upload',
] as const;
export type WaitReason = (typeof WAIT_REASONS)[number];

export const CAMPAIGN_STATES = ['draft', 'scheduled', 'running', 'paused', 'finished', 'cancelled'] as const;
export type CampaignState = (typeof CAMPAIGN_STATES)[number];

export const WORK_CLASSES = ['text', 'media', 'upload'] as const;
export type WorkClass = (typeof WORK_CLASSES)[number];

/** The provider's category of a template. */
export const CATEGORIES = ['marketing', 'utility', 'authentication'] as const;
export type Category = (typeof CATEGORIES)[number];

export function perLane<Value>(make: (lane: Lane) => Value): Record<Lane, Value> {
  return { critical: make('critical'), interactive: make('interactive'), bulk: make('bulk') };
}
