import { invariant } from '../invariant.js';
import type { Message } from '../message.js';
import { type AccountSettings, portionOf } from '../settings.js';
import { DAY_MS, MINUTE_MS } from '../time.js';
import type { Lane } from '../words.js';

/** People leave an account's rolling day in steps of this size, always late and never early. */
export const DAILY_STEP_MS = 10 * MINUTE_MS;

export function leavesTheDayAtMs(sentAtMs: number): number {
  return Math.ceil((sentAtMs + DAY_MS) / DAILY_STEP_MS) * DAILY_STEP_MS;
}

/** How much of a limit some accounts or tenants have used in the last 24 hours, and what a batch changes of that. */
export class RollingDay {
  private readonly usage = new Map<string, { used: number; firstFreesAtMs: number }>();
  private readonly changed = new Map<string, [owner: string, freesAtMs: number, n: number]>();

  constructor(
    stored: [owner: string, used: number, firstFreesAtMs: number][],
    /** When what is used now leaves the day. */
    readonly freesAtMs: number,
  ) {
    for (const [owner, used, firstFreesAtMs] of stored) this.usage.set(owner, { used, firstFreesAtMs });
  }

  /** Undefined while there is room. */
  fullUntilMs(owner: string, limit: number): number | undefined {
    const { used = 0, firstFreesAtMs = this.freesAtMs } = this.usage.get(owner) ?? {};
    return used < limit ? undefined : firstFreesAtMs;
  }

  roomIn(owner: string, limit: number): number {
    return limit - (this.usage.get(owner)?.used ?? 0);
  }

  add(owner: string): void {
    this.change(owner, this.freesAtMs, 1);
  }

  remove(owner: string, freesAtMs: number): void {
    this.change(owner, freesAtMs, -1);
  }

  changes(): [owner: string, freesAtMs: number, n: number][] {
    return [...this.changed.values()].filter(([, , n]) => n !== 0);
  }

  private change(owner: string, freesAtMs: number, n: number): void {
    const usage = this.usage.get(owner) ?? { used: 0, firstFreesAtMs: freesAtMs };
    usage.used += n;
    this.usage.set(owner, usage);
    const key = `${owner} ${freesAtMs}`;
    this.changed.set(key, [owner, freesAtMs, (this.changed.get(key)?.[2] ?? 0) + n]);
  }
}

export function hasDailyLimit(account: AccountSettings): boolean {
  return (account.dailyRecipients ?? account.learntDailyRecipients) !== undefined;
}

/** Marketing, batches and campaigns, but never a code outside a campaign. The daily reserve holds against these. */
export function isMassSend({ laneReason, category, inBatch }: Message, lane: Lane): boolean {
  if (laneReason === 'campaign') return true;
  return lane === 'bulk' && category !== 'authentication' && (category === 'marketing' || inBatch === true);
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
  return (after.state === 'failed' || after.state === 'skipped') && isNowUndelivered(before, after);
}

/** The same, or it has just been queued again. */
export function isNowUndelivered(before: Message, after: Message): boolean {
  if (after.state === before.state || !['failed', 'skipped', 'queued'].includes(after.state)) return false;
  const { attempts } = after.history;
  return attempts.length > 0 && attempts.every(({ outcome }) => outcome !== 'unknown' && outcome !== 'accepted');
}
