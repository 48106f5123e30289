import { invariant } from './invariant.js';
import { changed, type Message } from './message.js';
import type { Category, LaneReason } from './words.js';

declare module './message.js' {
  interface Details {
    /** Goes in the message's place if the provider says that the 24-hour window is closed. */
    fallback?: { content: string; cost: number; template: string } | undefined;
    /** What the message held until its fallback took its place. */
    replacedContent?: string;
  }
  interface History {
    /** The number of its last attempt in an urgent lane, if its fallback then took its place. */
    lastUrgentAttempt?: number | undefined;
  }
}

/** The reason that the provider's error 131047 gives, and no other error does. */
export const WINDOW_CLOSED = 'window_closed';

export function hasUnusedFallback({ details }: Message): boolean {
  return details.fallback !== undefined && details.replacedContent === undefined;
}

/** Where the fallback goes, as the template that it is. */
export interface FallbackPlace {
  stream: number;
  laneReason: LaneReason;
  category: Category | undefined;
  laneTtlMs: number;
}

/** Queues the template in place of a message that has just failed. A deadline that the caller set still holds. */
export function fallBack(failed: Message, { laneTtlMs, ...place }: FallbackPlace, nowMs: number): Message {
  const { details, history } = failed;
  invariant(
    hasUnusedFallback(failed) && failed.reason === WINDOW_CLOSED,
    'only a closed window brings a fallback, once',
  );
  return changed(failed, {
    ...details.fallback,
    ...place,
    state: 'queued',
    reason: null,
    dueAtMs: nowMs,
    expiresAtMs: details.ownDeadline ? failed.expiresAtMs : nowMs + laneTtlMs,
    details: { ...details, replacedContent: failed.content },
    history: { ...history, spent: 0 },
  });
}
