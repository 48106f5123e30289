import type { Lane, MessageState } from '../../core/words.js';
import type { Bottleneck } from '../../monitor/schemas/status.js';

export type Tone = 'neutral' | 'good' | 'info' | 'warn' | 'bad';

export const LANE_PURPOSES: Record<Lane, string> = {
  critical: 'Codes and payments',
  interactive: 'Live replies',
  bulk: 'Campaigns and the rest',
};

export const STATE_TONES: Record<MessageState, Tone> = {
  queued: 'neutral',
  sending: 'info',
  accepted: 'good',
  sent: 'good',
  delivered: 'good',
  read: 'good',
  failed: 'bad',
  skipped: 'neutral',
  unknown: 'warn',
};

/** Each completes "Waiting for …". */
export const WAITS_FOR: Record<Bottleneck, string> = {
  turn: 'a turn',
  slots: 'a free slot',
  number_rate: 'the number’s rate',
  account_rate: 'the account’s rate',
  daily_limit: 'the daily limit',
  pair_rate: 'the limit per recipient',
  conversation: 'an earlier message',
  backoff: 'a retry',
  held: 'a hold to lift',
  paused: 'a pause to end',
  category: 'its template’s category',
  quota: 'the tenant’s limit',
  scheduled: 'the send time',
  send_window: 'the send window',
  upload: 'an attachment',
  store: 'the store',
};
