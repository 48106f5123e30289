import { invariant } from '../invariant.js';
import type { Message } from '../message.js';
import type { Category } from '../words.js';
import type { Verdict } from './verdict.js';

/** Each stands by itself: a start word undoes only a stop word, and a `resume` at the provider only its own stop. */
export const OPT_OUT_SOURCES = ['api', 'keyword', 'provider'] as const;
export type OptOutSource = (typeof OPT_OUT_SOURCES)[number];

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

/** For a template outside campaigns, to someone who has opted out. */
export function optOutVerdict(message: Message, category: Category | undefined, nowMs: number): Verdict | undefined {
  invariant(message.expiresAtMs !== null, 'a message outside campaigns has a deadline');
  if (category) return category === 'marketing' ? { kind: 'skip', reason: 'opted_out' } : undefined;
  // A fallback is a template only since its first attempt ended.
  const sinceMs = message.history.attempts[0]?.endedAtMs ?? message.sendAtMs;
  // The wait must not be what makes a message expire.
  const endMs = sinceMs + Math.min(CATEGORY_WAIT_MS, (message.expiresAtMs - sinceMs) / 2);
  if (nowMs < endMs) return { kind: 'postpone', reason: 'held', untilMs: Math.min(endMs, nowMs + CATEGORY_RECHECK_MS) };
  return message.inBatch ? { kind: 'skip', reason: 'opted_out' } : undefined;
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
