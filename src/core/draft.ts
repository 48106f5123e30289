import { type Details, type Message, NO_DETAILS, NO_HISTORY } from './message.js';
import type { Category, Lane, LaneReason } from './words.js';

declare module './message.js' {
  interface Details {
    /** With an idempotency key: the times and the lane that the request named, if any. */
    terms?: string | undefined;
  }
}

/** A message that has passed validation. */
export interface Draft {
  tenant: string;
  number: string;
  contact: string;
  /** JSON. */
  content: string;
  cost: number;
  /** As `name:language`, if it is one. */
  template: string | undefined;
  /** The id that it is to get, if its content has been stored ahead under that. */
  stagedId?: number;
  /** What most messages lack. */
  options?: {
    lane?: Lane;
    sendAtMs?: number;
    expiresAtMs?: number;
    ttlMs?: number;
    idempotencyKey?: string;
    /** It is no repeat, whatever its key says. The key is only there to catch its own repeats. */
    isNew?: boolean;
    mediaIds?: string[];
    details?: Details;
  };
}

/** All that the store decides about a new message. It crosses threads for each one, so it is kept this small. */
export type Placement = [
  id: number,
  lane: Lane,
  laneReason: LaneReason,
  createdAtMs: number,
  laneTtlMs: number,
  category?: Category | undefined,
];

export function messageOf(
  draft: Draft,
  [id, , laneReason, createdAtMs, laneTtlMs, category]: Placement,
  stream: number,
  inBatch = false,
): Message {
  const { contact, content, cost, template, options } = draft;
  const sendAtMs = Math.max(createdAtMs, options?.sendAtMs ?? 0);
  return {
    id,
    stream,
    state: 'queued',
    reason: sendAtMs > createdAtMs ? 'scheduled' : null,
    dueAtMs: sendAtMs,
    lock: null,
    place: 0,
    contact,
    content,
    laneReason,
    template,
    category,
    inBatch,
    cost,
    createdAtMs,
    sendAtMs,
    expiresAtMs: options?.expiresAtMs ?? sendAtMs + (options?.ttlMs ?? laneTtlMs),
    idempotencyKey: undefined,
    details: options?.details ?? NO_DETAILS,
    history: NO_HISTORY,
    isDamaged: undefined,
  };
}

const METADATA_CHARS = 256;

/** Roughly, for bounding the work that is done in one step. */
export function charsOf({ content, options }: Draft): number {
  const details = options?.details;
  return (
    content.length + (details?.fallback?.content.length ?? 0) + (details?.metadata === undefined ? 0 : METADATA_CHARS)
  );
}
