import type { Block } from '../core/campaign.js';
import type { Ending } from '../core/ending.js';
import type { Outcome } from '../core/outcome.js';
import type { Head, StreamKey } from '../core/scheduler/parts.js';
import type { Lane } from '../core/words.js';

/** What the scheduler may know of a stream. It claims nothing: `dispatch.begin` checks everything again. */
export interface QueueHead {
  key: StreamKey;
  /** Due, in order. */
  heads: Head[];
  /** Whether more are due behind them. */
  hasMore: boolean;
  /** When the first head fell due. */
  oldestDueMs?: number;
  /** When the first message after the heads falls due. */
  nextDueMs?: number;
  block?: Block;
  /** Its campaign's. */
  rate?: number | undefined;
}

/**
 * The notices that features add, by `declare module`. One reaches the other nodes only if it has an `audience`:
 * `everyone`, or the number whose owner must hear it.
 */
// biome-ignore lint/suspicious/noEmptyInterface: the features fill it.
export interface FeatureNotices {}

/** What a webhook said, for the number's owner. */
export type NumberNotice =
  | { kind: 'inbound'; number: string }
  /** A webhook throttled or held the number. `ageMs` is how long ago the send that it answers began. */
  | {
      kind: 'trouble';
      number: string;
      outcome: Extract<Outcome, { kind: 'throttled' | 'held' }>;
      ageMs: number;
      lane?: Lane;
    }
  | { kind: 'probeDelivered'; number: string; lane: Lane; ageMs: number }
  /** A webhook said that the number's account may send again. */
  | { kind: 'restored'; number: string };

export function isNumberNotice(notice: Notice): notice is NumberNotice {
  const { kind } = notice;
  return kind === 'inbound' || kind === 'trouble' || kind === 'probeDelivered' || kind === 'restored';
}

/** What the store tells the nodes unasked, after the commit. */
export type Notice =
  | { [Kind in keyof FeatureNotices]: { kind: Kind } & FeatureNotices[Kind] }[keyof FeatureNotices]
  /** A message in the stream was queued, or got another due time. */
  | { kind: 'ready'; key: StreamKey }
  /** The stream's campaign changed, so what was read ahead may be void. */
  | { kind: 'changed'; key: StreamKey }
  | NumberNotice
  /** A message that a Graph caller waits for is no longer open. A caller on this node gets the ending with it. */
  | { kind: 'answered'; id: number; ending?: Ending }
  /** A node came or went. */
  | { kind: 'nodes' }
  /** A tenant, account or number was written through the API. */
  | { kind: 'directory' }
  | { kind: 'log'; level: 'info' | 'warn' | 'error'; message: string; fields: Record<string, unknown> }
  /** The store's thread was replaced, and knows no settings. */
  | { kind: 'restarted' };

/** The number whose owner must hear the notice, `everyone`, or nothing where it is for this node alone. */
export function audienceOf(notice: Notice): { number: string } | 'everyone' | undefined {
  if (isNumberNotice(notice)) return notice;
  switch (notice.kind) {
    case 'ready':
    case 'changed':
      return notice.key;
    case 'answered':
      return notice.ending ? undefined : 'everyone';
    case 'nodes':
    case 'directory':
      return 'everyone';
    default:
      return (notice as { audience?: { number: string } | 'everyone' }).audience;
  }
}
