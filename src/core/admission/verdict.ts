import { type Block, type Campaign, campaignBlock, skipReasonOf } from '../campaign.js';
import { invariant } from '../invariant.js';
import type { Message } from '../message.js';
import type { SkipReason, WaitReason } from '../words.js';

/** Why a message that the scheduler has chosen does not leave. */
export type Verdict =
  | { kind: 'skip'; reason: SkipReason }
  | { kind: 'fail'; reason: string }
  /** This message waits, and the rest of its stream goes on. */
  | { kind: 'postpone'; reason: WaitReason; untilMs: number }
  /** The whole stream waits. */
  | { kind: 'block'; block: Block };

export function deadlineVerdict({ expiresAtMs }: Message, nowMs: number): Verdict | undefined {
  invariant(expiresAtMs !== null, 'a message outside campaigns has a deadline');
  return nowMs >= expiresAtMs ? { kind: 'skip', reason: 'expired' } : undefined;
}

/** The same for all of a campaign's rows in one time zone. */
export function campaignVerdict(campaign: Campaign, timeZone: string, nowMs: number): Verdict | undefined {
  const reason = skipReasonOf(campaign, nowMs);
  if (reason) return { kind: 'skip', reason };
  const block = campaignBlock(campaign, timeZone, nowMs);
  return block && { kind: 'block', block };
}
