import { type Campaign, campaignBlock, deadlineOf, skipReasonOf } from '../../../core/campaign.js';
import { formatId } from '../../../core/ids.js';
import { type Attempt, addressOf, type Message, NEVER_MS, providerIdOf, workClassOf } from '../../../core/message.js';
import { isoTime } from '../../../core/time.js';
import type { WaitReason } from '../../../core/words.js';
import { contentOf } from '../../../dispatch/queries/admission/gate.js';
import type { StreamRecord } from '../../../store/messages/streams.js';
import type { MessageView } from '../schemas.js';

/** A message as users see it. With its campaign, the view also shows what that means for a queued row. */
export function messageView(message: Message, stream: StreamRecord, nowMs: number, campaign?: Campaign): MessageView {
  const skipReason = message.state === 'queued' && campaign ? skipReasonOf(campaign, nowMs) : undefined;
  const isQueued = message.state === 'queued' && !skipReason;
  const expiresAtMs = message.expiresAtMs ?? (campaign && deadlineOf(campaign));
  return {
    id: formatId('msg', message.id),
    tenant: stream.tenant,
    from: stream.number,
    to: addressOf(message.contact),
    campaign: stream.campaign === 0 ? null : formatId('cmp', stream.campaign),
    lane: stream.lane,
    laneReason: message.laneReason,
    workClass: workClassOf(message.cost),
    category: message.category ?? null,
    pricing: message.history.pricing ?? null,
    usedFallback: message.details.replacedContent !== undefined,
    state: skipReason ? 'skipped' : message.state,
    reason: skipReason ?? (isQueued ? null : reasonOf(message)),
    waiting: isQueued ? waitingOf(message, stream, nowMs, campaign) : null,
    createdAt: isoTime(message.createdAtMs),
    expiresAt: expiresAtMs === undefined ? null : isoTime(expiresAtMs),
    providerId: providerIdOf(message) ?? null,
    metadata: message.details.metadata ?? null,
    attempts: message.history.attempts.map(attemptView),
  };
}

/** The provider's message object, as it is sent. Null once the person has been erased. */
export function contentView(message: Message, campaign: Campaign | undefined): unknown {
  return message.contact === '' ? null : JSON.parse(contentOf(message, campaign));
}

function reasonOf({ state, reason, history }: Message): string | null {
  return state === 'accepted' && history.heldByProvider ? 'held_for_quality_assessment' : reason;
}

function waitingOf(message: Message, stream: StreamRecord, nowMs: number, campaign?: Campaign): MessageView['waiting'] {
  const own =
    message.dueAtMs > nowMs
      ? { reason: (message.reason ?? 'scheduled') as WaitReason, untilMs: message.dueAtMs }
      : undefined;
  const { reason = 'turn', untilMs = NEVER_MS } =
    (campaign && campaignBlock(campaign, stream.timeZone, nowMs)) ?? own ?? {};
  return { reason, until: untilMs < NEVER_MS ? isoTime(untilMs) : null };
}

function attemptView(attempt: Attempt): MessageView['attempts'][number] {
  return {
    startedAt: isoTime(attempt.startedAtMs),
    endedAt: attempt.endedAtMs === undefined ? null : isoTime(attempt.endedAtMs),
    why: attempt.why,
    outcome: attempt.outcome ?? null,
    providerId: attempt.providerId ?? null,
    error: attempt.error ?? null,
  };
}
