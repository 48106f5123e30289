import { flatMap } from '../../../core/collections.js';
import { type Attempt, changed, type Message } from '../../../core/message.js';
import type { ProviderError } from '../../../core/outcome.js';
import type { Lane } from '../../../core/words.js';
import type { StreamRecord } from '../../../store/messages/streams.js';
import { messageView } from '../../messages/queries/view.js';
import type { MessageView } from '../../messages/schemas.js';

type AttemptThen = [
  number: number,
  endedAtMs: number | null,
  outcome: Attempt['outcome'] | null,
  hasProviderId: 0 | 1,
  /** Only for an unknown outcome. Any other keeps its error, which may quote the person, in the message. */
  doubt?: ProviderError,
];

/** What can still change about a message, as it was at one moment. It holds nothing that has to be erased. */
export type MessageChange = [
  id: number,
  state: Message['state'],
  atMs: number,
  reason: string | null,
  lane: Lane,
  laneReason: Message['laneReason'],
  cost: number,
  expiresAtMs: number | null,
  category: Message['category'] | null,
  usedFallback: 0 | 1,
  heldByProvider: 0 | 1,
  pricing: [category: string, type: string | null, billable: boolean] | null,
  attempts: AttemptThen[],
];

export const isChange = (value: unknown): value is MessageChange =>
  Array.isArray(value) && Number.isInteger(value[0]) && Number.isInteger(value[2]) && Array.isArray(value[12]);

export function changeOf(message: Message, { lane }: StreamRecord, atMs: number): MessageChange {
  const { id, state, reason, laneReason, cost, expiresAtMs, category = null, details, history } = message;
  const { pricing } = history;
  return [
    id,
    state,
    atMs,
    reason,
    lane,
    laneReason,
    cost,
    expiresAtMs,
    category,
    details.replacedContent === undefined ? 0 : 1,
    history.heldByProvider ? 1 : 0,
    pricing ? [pricing.category, pricing.type, pricing.billable] : null,
    history.attempts.map(attemptThen),
  ];
}

function attemptThen({ number, endedAtMs, outcome, providerId, error }: Attempt): AttemptThen {
  const then: AttemptThen = [number, endedAtMs ?? null, outcome ?? null, providerId ? 1 : 0];
  if (outcome === 'unknown') then.push(error);
  return then;
}

/** The message as it was at the change, given the message as it is now. */
export function viewAt(change: MessageChange, now: Message, stream: StreamRecord): MessageView {
  const [
    ,
    state,
    atMs,
    reason,
    lane,
    laneReason,
    cost,
    expiresAtMs,
    category,
    usedFallback,
    isHeld,
    pricing,
    attempts,
  ] = change;
  const then = changed(now, {
    state,
    reason,
    laneReason,
    cost,
    expiresAtMs,
    category: category ?? undefined,
    details: {
      metadata: now.details.metadata,
      replacedContent: usedFallback ? now.details.replacedContent : undefined,
    },
    history: {
      attempts: flatMap(attempts, (each) => attemptAt(each, now)),
      heldByProvider: isHeld ? true : undefined,
      pricing: pricing ? { category: pricing[0], type: pricing[1], billable: pricing[2] } : undefined,
    },
  });
  return messageView(then, lane === stream.lane ? stream : { ...stream, lane }, atMs);
}

function attemptAt([number, endedAtMs, outcome, hasProviderId, doubt]: AttemptThen, { history }: Message): Attempt[] {
  const now = history.attempts.find((each) => each.number === number);
  // A very long history keeps only its latest attempts.
  if (!now) return [];
  return [
    {
      number,
      startedAtMs: now.startedAtMs,
      why: now.why,
      waitedFor: now.waitedFor,
      endedAtMs: endedAtMs ?? undefined,
      outcome: outcome ?? undefined,
      providerId: hasProviderId ? now.providerId : undefined,
      error: doubt ?? (outcome === now.outcome ? now.error : undefined),
    },
  ];
}
