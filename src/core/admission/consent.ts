import { invariant } from '../invariant.js';
import type { Message } from '../message.js';
import type { Category } from '../words.js';
import type { Verdict } from './verdict.js';

declare module '../message.js' {
  interface Details {
    /** A campaign's test, which `marketingGap` neither stops nor counts. */
    isTest?: true;
  }
}

/** Each stands by itself: a start word undoes only a stop word, and a `resume` at the provider only its own stop. */
export const OPT_OUT_SOURCES = ['api', 'keyword', 'provider'] as const;
export type OptOutSource = (typeof OPT_OUT_SOURCES)[number];

const OPTED_OUT: Verdict = { kind: 'skip', reason: 'opted_out' };
const CATEGORY_WAIT_MS = 60_000;
const CATEGORY_RECHECK_MS = 1000;

export interface Preference {
  optedOut: boolean;
  /** When the person said so, which may be long before we hear of it. */
  atMs: number;
}

/** The later one wins, in whatever order they arrive. In a tie, the stop does. */
export function overrides(next: Preference, known: Preference): boolean {
  return next.atMs === known.atMs ? next.optedOut && !known.optedOut : next.atMs > known.atMs;
}

/** The provider's own stop covers marketing alone. The others cover every campaign. */
export function stopsCampaign(sources: readonly OptOutSource[], category: Category | undefined): boolean {
  return sources.some((source) => source !== 'provider' || (category ?? 'marketing') === 'marketing');
}

/** For a campaign's row, or a template that is or may be marketing, to someone who has opted out. */
export function optOutVerdict(message: Message, sources: readonly OptOutSource[], nowMs: number): Verdict | undefined {
  const { category } = message;
  if (message.laneReason === 'campaign') return stopsCampaign(sources, category) ? OPTED_OUT : undefined;
  if (category === 'marketing' || message.details.caller?.marketing) return OPTED_OUT;
  invariant(category === undefined, 'an opt-out stops only marketing outside campaigns');
  // A fallback is a template only since its last attempt ended.
  const sinceMs = message.history.attempts.at(-1)?.endedAtMs ?? message.sendAtMs;
  // The wait must not be what makes a message expire.
  const endMs = sinceMs + Math.min(CATEGORY_WAIT_MS, ((message.expiresAtMs ?? Infinity) - sinceMs) / 2);
  if (nowMs < endMs)
    return { kind: 'postpone', reason: 'category', untilMs: Math.min(endMs, nowMs + CATEGORY_RECHECK_MS) };
  return message.inBatch ? OPTED_OUT : undefined;
}

/** The last marketing message that a tenant sent to a person. */
export interface LastMarketing {
  message: number;
  atMs: number;
}

/** A message's own earlier attempt does not count against it. */
export function isWithinGap(last: LastMarketing, gapMs: number, atMs: number, message?: number): boolean {
  return last.message !== message && atMs < last.atMs + gapMs;
}
