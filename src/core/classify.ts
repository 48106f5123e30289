import type { TenantSettings } from './settings.js';
import { DAY_MS } from './time.js';
import type { Category, Lane, LaneReason } from './words.js';

export const WINDOW_MS = DAY_MS;

/** What is known of a message outside campaigns. A campaign's rows are always bulk. */
export interface LaneEvidence {
  requestedLane: Lane | undefined;
  isTemplate: boolean;
  /** It is one of the tenant's `criticalTemplates`. */
  isListed: boolean;
  category: Category | undefined;
  inBatch: boolean;
  /** The contact wrote to this number within 24 hours of when the message is due. */
  windowIsOpen: boolean;
  /** Fewer than the tenant's `repliesPerInbound` have gone since. */
  hasReplyBudget: boolean;
}

export interface Classification {
  lane: Lane;
  reason: LaneReason;
  /** Single utility templates have a stream of their own, so that they never queue behind marketing. */
  kind: '' | 'utility';
}

const isCritical = (e: LaneEvidence): boolean => e.isListed || (e.category === 'authentication' && !e.inBatch);

/** First match wins. A caller can ask for a lower lane than the evidence gives, never for a higher one. */
const RULES: [LaneReason, Lane, (evidence: LaneEvidence) => boolean][] = [
  ['requested', 'bulk', (e) => e.requestedLane === 'bulk'],
  ['requested', 'interactive', (e) => isCritical(e) && e.requestedLane === 'interactive'],
  ['critical_template', 'critical', isCritical],
  ['template', 'bulk', (e) => e.isTemplate],
  ['batch', 'bulk', (e) => e.inBatch],
  ['reply', 'interactive', (e) => e.windowIsOpen && e.hasReplyBudget],
  ['reply_budget_spent', 'bulk', (e) => e.windowIsOpen],
  ['no_recent_inbound', 'bulk', () => true],
];

export function classify(evidence: LaneEvidence): Classification {
  const [reason, lane] = RULES.find(([, , matches]) => matches(evidence)) as (typeof RULES)[number];
  const isSingleUtility = lane === 'bulk' && evidence.category === 'utility' && !evidence.inBatch;
  return { lane, reason, kind: isSingleUtility ? 'utility' : '' };
}

/** Only then is it worth looking up the conversation. */
export function mayBeReply(evidence: LaneEvidence): boolean {
  return classify({ ...evidence, windowIsOpen: true, hasReplyBudget: true }).reason === 'reply';
}

/** Whether its place depends on nothing but its template's category, which nobody knows yet. */
export function awaitsCategory({
  isTemplate,
  category,
  isListed,
  inBatch,
  requestedLane = 'critical',
}: LaneEvidence): boolean {
  return isTemplate && category === undefined && !isListed && !inBatch && requestedLane === 'critical';
}

/** For a message that has awaited its category. */
export function classifyLearnt(category: Category): Classification {
  const single = { requestedLane: undefined, isTemplate: true, isListed: false, inBatch: false };
  return classify({ ...single, category, windowIsOpen: false, hasReplyBudget: false });
}

/** The name in `name:language`. */
export function templateName(template: string): string {
  return template.slice(0, template.lastIndexOf(':'));
}

export function isListedCritical(tenant: TenantSettings | undefined, template: string | undefined): boolean {
  const listed = tenant?.criticalTemplates ?? [];
  return template !== undefined && listed.length > 0 && listed.includes(templateName(template));
}
