import { invariant } from '../invariant.js';
import type { Message } from '../message.js';
import { type AccountSettings, portionOf } from '../settings.js';
import type { Category, Lane } from '../words.js';

/** What is used of a limit over a rolling day. */
export interface DayUsage {
  used: number;
  /** When the oldest use leaves the day. */
  freesAtMs: number;
}

/** Marketing, batches and campaigns, but never a code outside a campaign. The daily reserve holds against these. */
export function isMassSend(message: Message, lane: Lane, category: Category | undefined): boolean {
  if (message.laneReason === 'campaign') return true;
  return lane === 'bulk' && category !== 'authentication' && (category === 'marketing' || message.inBatch === true);
}

/**
 * How many people an account may reach in a day. The setting holds every template. A limit that was learnt from the
 * provider may be stale, so it holds only mass sends.
 */
export function dailyAllowance(
  { dailyRecipients, learntDailyRecipients, dailyReserve }: AccountSettings,
  forMassSend: boolean,
): number {
  if (!forMassSend) return dailyRecipients ?? Infinity;
  const limit = dailyRecipients ?? learntDailyRecipients ?? Infinity;
  invariant(limit >= 0, 'a daily limit is not negative');
  return limit === Infinity ? limit : Math.max(0, limit - Math.round(portionOf(dailyReserve, limit)));
}

/** It has just ended, and certainly did not reach the person, so it gives back what it took of a limit. */
export function endedUndelivered(before: Message, after: Message): boolean {
  if ((after.state !== 'failed' && after.state !== 'skipped') || after.state === before.state) return false;
  const { attempts } = after.history;
  return attempts.length > 0 && attempts.every(({ outcome }) => outcome !== 'unknown' && outcome !== 'accepted');
}
