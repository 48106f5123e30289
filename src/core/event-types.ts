export const MESSAGE_EVENTS = [
  'message.accepted',
  'message.sent',
  'message.delivered',
  'message.read',
  'message.failed',
  'message.skipped',
  'message.unknown',
] as const;

export const CAMPAIGN_EVENTS = [
  'campaign.scheduled',
  'campaign.running',
  'campaign.paused',
  'campaign.finished',
  'campaign.cancelled',
] as const;

export const EVENT_TYPES = [
  ...MESSAGE_EVENTS,
  ...CAMPAIGN_EVENTS,
  'inbound',
  'opt_out',
  'opt_in',
  'template',
  'alert',
] as const;
