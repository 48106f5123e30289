import type { Lane, LaneReason } from './words.js';

export const WINDOW_MS = 24 * 3_600_000;

export interface Evidence {
  inCampaign: boolean;
  requestedLane: Lane | undefined;
  isTemplate: boolean;
  isCriticalTemplate: boolean;
  inBatch: boolean;
  /** The contact wrote to this number within 24 hours of when the message is due. */
  windowIsOpen: boolean;
  /** Fewer than the tenant's `repliesPerInbound` have gone since. */
  hasReplyBudget: boolean;
}

/** First match wins. A caller can ask for a lower lane than the evidence gives, never for a higher one. */
const RULES: [LaneReason, Lane, (evidence: Evidence) => boolean][] = [
  ['campaign', 'bulk', (e) => e.inCampaign],
  ['requested', 'bulk', (e) => e.requestedLane === 'bulk'],
  ['requested', 'interactive', (e) => e.isCriticalTemplate && e.requestedLane === 'interactive'],
  ['critical_template', 'critical', (e) => e.isCriticalTemplate],
  ['template', 'bulk', (e) => e.isTemplate],
  ['batch', 'bulk', (e) => e.inBatch],
  ['reply', 'interactive', (e) => e.windowIsOpen && e.hasReplyBudget],
  ['reply_budget_spent', 'bulk', (e) => e.windowIsOpen],
  ['no_recent_inbound', 'bulk', () => true],
];

export function classify(evidence: Evidence): { lane: Lane; reason: LaneReason } {
  const [reason, lane] = RULES.find(([, , matches]) => matches(evidence)) as (typeof RULES)[number];
  return { lane, reason };
}

/** Only then is it worth looking up the conversation. */
export function mayBeReply(evidence: Evidence): boolean {
  return classify({ ...evidence, windowIsOpen: true, hasReplyBudget: true }).reason === 'reply';
}
