import { type Attempt, changed, type History, type Message, NEVER_MS, type Wait } from './message.js';
import type { Outcome, Receipt } from './outcome.js';
import { backoffMs, steepBackoffMs } from './retry.js';
import type { LaneSettings } from './settings.js';
import type { LaneReason, MessageState, SkipReason, WaitReason } from './words.js';

// Every change to a message is one of these functions. Each returns its argument itself when nothing changes.

/** Throttles and holds use no attempts, so a message could gather entries without end. */
const MAX_HISTORY = 40;

/** Receipts only move a message forward. Delivery overrides a failure, since one of a person's devices has it. */
const PROGRESS: Record<MessageState, number> = {
  queued: 0,
  sending: 0,
  unknown: 0,
  failed: 0,
  skipped: 0,
  accepted: 1,
  sent: 2,
  delivered: 3,
  read: 4,
};

export interface Circumstances {
  lane: LaneSettings;
  nowMs: number;
  /** From 0 to 1. */
  jitter: number;
}

export function begin(
  message: Message,
  { why, waitedFor }: Pick<Attempt, 'why' | 'waitedFor'>,
  nowMs: number,
): Message {
  const { attempts } = message.history;
  const number = (attempts.at(-1)?.number ?? 0) + 1;
  // With a place for the provider's id, since a copy that gains a field takes ten times as long.
  const attempt: Attempt = { number, startedAtMs: nowMs, why, waitedFor, providerId: undefined };
  const history = historyWith(message, { attempts: append(attempts, attempt) });
  return changed(message, { state: 'sending', reason: null, dueAtMs: 0, history });
}

/** Applies what an HTTP reply, a webhook or crash recovery says of one attempt, in any order and any number of times. */
export function settle(
  message: Message,
  attemptNumber: number,
  result: Outcome | Receipt,
  providerId: string | undefined,
  at: Circumstances,
): Message {
  const attempt = message.history.attempts.find(({ number }) => number === attemptNumber);
  // Another id means another request, of an attempt that a restore from backup has undone.
  if (!attempt || (providerId && attempt.providerId && providerId !== attempt.providerId)) return message;
  const named = providerId && !attempt.providerId ? { ...attempt, providerId } : attempt;
  switch (result.kind) {
    case 'accepted':
    case 'sent':
    case 'delivered':
    case 'read':
      return advance(message, named, result.kind, at.nowMs);
    default:
      return setBack(amend(message, named), named, result, at);
  }
}

function advance(message: Message, attempt: Attempt, state: 'accepted' | Receipt['kind'], nowMs: number): Message {
  const inDoubt = attempt.outcome === undefined || attempt.outcome === 'unknown';
  const hasFailed = !inDoubt && attempt.outcome !== 'accepted';
  const taken = amend(message, inDoubt ? ended(attempt, 'accepted', undefined, nowMs) : attempt);
  if (hasFailed && PROGRESS[state] < PROGRESS.delivered) return taken;
  if (PROGRESS[state] <= PROGRESS[message.state]) return taken;
  return state === 'accepted' ? changed(taken, { state, reason: null, dueAtMs: 0 }) : become(taken, state, null, nowMs);
}

function setBack(
  message: Message,
  attempt: Attempt,
  outcome: Exclude<Outcome, { kind: 'accepted' }>,
  at: Circumstances,
): Message {
  const isDoubt = outcome.kind === 'unknown' || outcome.kind === 'unsent';
  const overrides =
    attempt.outcome === 'unknown' ? outcome.kind !== 'unknown' : attempt.outcome === 'accepted' && !isDoubt;
  if (attempt.outcome !== undefined && !overrides) return message;
  const amended = amend(message, ended(attempt, outcome.kind, outcome.error, at.nowMs));
  const { attempts } = amended.history;
  // An earlier attempt counts too once it is all that the message's progress rests on.
  const decides =
    attempt.number === attempts.at(-1)?.number ||
    (attempt.outcome === 'accepted' && attempts.at(-1)?.outcome !== undefined);
  const awaitsResult = ['sending', 'unknown', 'accepted', 'sent'].includes(message.state);
  // If the provider has taken another attempt, this one's end no longer decides the message's.
  const wasTaken = attempts.some(({ outcome }) => outcome === 'accepted');
  return decides && awaitsResult && !wasTaken ? follow(amended, outcome, message.state === 'sending', at) : amended;
}

/** What comes after each kind of bad outcome. */
function follow(
  message: Message,
  outcome: Exclude<Outcome, { kind: 'accepted' }>,
  wasSending: boolean,
  at: Circumstances,
): Message {
  const { nowMs } = at;
  // A Graph caller that has its answer may send again itself, so we never do.
  const callerDecides = message.details.caller !== undefined;
  const failAs = (reason: string): Message => changed(message, { state: 'failed', reason, dueAtMs: 0 });
  switch (outcome.kind) {
    case 'rejected':
      return failAs(outcome.reason);
    case 'unknown':
      if (at.lane.onUnknown === 'resend' && !callerDecides && hasAttemptsLeft(message, at.lane.retry.attempts)) {
        return backOff(message, 0, at);
      }
      return changed(message, { state: 'unknown', reason: null });
    case 'deferred':
      if (callerDecides) return failAs(outcome.limit?.reason ?? 'provider_error');
      if (hasAttemptsLeft(message, Math.min(at.lane.retry.attempts, outcome.limit?.attempts ?? Infinity))) {
        return backOff(message, outcome.retryAfterMs ?? 0, at);
      }
      return failAs(outcome.limit?.reason ?? 'attempts_spent');
    case 'held':
      return callerDecides ? failAs(outcome.cause) : keep(message, outcome, nowMs);
    case 'unsent':
      return callerDecides && !wasSending
        ? failAs('provider_error')
        : requeue(message, Math.min(nowMs, message.sendAtMs));
    case 'throttled': {
      if (callerDecides && !wasSending) return failAs('throttled');
      // The number or account is what slows down. The message keeps its place.
      if (outcome.scope !== 'recipient') return requeue(message, Math.min(nowMs, message.sendAtMs));
      const throttles = message.history.attempts.filter(({ error }) => error?.code === outcome.error.code).length;
      return postpone(message, 'pair_rate', nowMs + (outcome.retryAfterMs ?? steepBackoffMs(throttles)), nowMs);
    }
  }
}

/**
 * A held message goes to the back of its stream, so that the next probe tries another. One that keeps bringing the
 * hold back after others have ended it may be the cause itself, and waits longer each time so that they can go on.
 */
function keep(message: Message, { scope, error }: Extract<Outcome, { kind: 'held' }>, nowMs: number): Message {
  const { attempts } = message.history;
  const bringsHold = (each: Attempt): boolean =>
    each.outcome === 'held' && each.why !== 'probe' && each.error?.code === error.code;
  const stopsOthers = scope !== 'template' && scope !== 'templates';
  const times = stopsOthers && bringsHold(attempts.at(-1) as Attempt) ? attempts.filter(bringsHold).length : 0;
  return times < 2 ? requeue(message, nowMs) : postpone(message, 'backoff', nowMs + steepBackoffMs(times), nowMs);
}

function hasAttemptsLeft({ history }: Message, allowed: number): boolean {
  return (history.spent ?? 0) + 1 < allowed;
}

function backOff(message: Message, atLeastMs: number, { lane, nowMs, jitter }: Circumstances): Message {
  const spent = (message.history.spent ?? 0) + 1;
  const untilMs = nowMs + Math.max(atLeastMs, backoffMs(lane.retry, spent, jitter));
  return postpone(remember(message, { spent }), 'backoff', untilMs, nowMs);
}

function requeue(message: Message, dueAtMs: number): Message {
  return changed(message, { state: 'queued', reason: null, dueAtMs });
}

/** Puts a message off for a reason of its own, until a time or, with `NEVER_MS`, until it is woken. */
export function postpone(message: Message, reason: WaitReason, untilMs: number, nowMs: number): Message {
  const dueAtMs = Math.min(Math.ceil(untilMs), NEVER_MS);
  const waits = append<Wait>(message.history.waits ?? [], [reason, nowMs, dueAtMs]);
  return changed(remember(message, { waits }), { state: 'queued', reason, dueAtMs });
}

/** Ends a wait early. The message goes back to the place in its stream that it first had. */
export function wake(message: Message, nowMs: number): Message {
  if (message.state !== 'queued' || message.dueAtMs <= nowMs) return message;
  return requeue(endWaits(message, nowMs), Math.min(nowMs, message.sendAtMs));
}

/** Its place in the old stream, and a backoff on that lane's schedule, no longer apply. */
export function moveTo(message: Message, stream: number, nowMs: number): Message {
  return changed(message.reason === 'scheduled' ? message : wake(message, nowMs), { stream });
}

/** Moves a queued message to a more urgent lane's stream, whose deadline it takes unless it has its own. */
export function raiseLane(
  message: Message,
  stream: number,
  laneReason: LaneReason,
  { ttlMs }: LaneSettings,
  nowMs: number,
): Message {
  const expiresAtMs = message.details.ownDeadline ? message.expiresAtMs : Math.max(nowMs, message.sendAtMs) + ttlMs;
  return changed(moveTo(message, stream, nowMs), { laneReason, expiresAtMs });
}

export function skip(message: Message, reason: SkipReason, nowMs: number): Message {
  if (message.state !== 'queued') return message;
  const why = reason === 'expired' && message.details.caller ? 'caller_timeout' : reason;
  return become(message, 'skipped', why, nowMs);
}

/** Its Graph caller waits no longer. A request in flight runs its course, but none follows it. */
export function giveUp(message: Message, nowMs: number): Message {
  const isInFlight = message.state === 'sending' && (message.expiresAtMs ?? Infinity) > nowMs;
  return isInFlight ? changed(message, { expiresAtMs: nowMs }) : skip(message, 'caller_timeout', nowMs);
}

export function forgetReply(message: Message): Message {
  return message.history.reply ? remember(message, { reply: undefined }) : message;
}

/** For a message that cannot be sent at all, such as one whose attachment the provider refused. */
export function fail(message: Message, reason: string, nowMs: number): Message {
  return message.state === 'queued' ? become(message, 'failed', reason, nowMs) : message;
}

export function canRetry({ state, contact }: Message): boolean {
  const isErased = contact === '';
  return !isErased && (state === 'failed' || state === 'skipped' || state === 'unknown');
}

/** A retry that someone asked for. It starts the lane's allowance of attempts anew. */
export function retry(message: Message, expiresAtMs: number | null, nowMs: number): Message {
  if (!canRetry(message)) return message;
  const dueAtMs = Math.max(nowMs, message.sendAtMs);
  const details = { ...message.details, caller: undefined };
  return changed(become(remember(message, { spent: 0 }), 'queued', null, nowMs), { dueAtMs, expiresAtMs, details });
}

function become(message: Message, state: MessageState, reason: string | null, nowMs: number): Message {
  const changes = append<[MessageState, number]>(message.history.changes ?? [], [state, nowMs]);
  return changed(message, { state, reason, dueAtMs: 0, history: historyWith(endWaits(message, nowMs), { changes }) });
}

function endWaits(message: Message, nowMs: number): Message {
  const { waits } = message.history;
  if (!waits) return message;
  return remember(message, {
    waits: waits.map(([reason, fromMs, untilMs]) => [reason, fromMs, Math.min(untilMs, nowMs)]),
  });
}

function ended(attempt: Attempt, outcome: Outcome['kind'], error: Attempt['error'], endedAtMs: number): Attempt {
  const { number, startedAtMs, why, waitedFor, providerId } = attempt;
  return { number, startedAtMs, why, waitedFor, endedAtMs, outcome, providerId, error };
}

/** Puts the attempt in place of the one with its number. */
function amend(message: Message, attempt: Attempt): Message {
  const { history } = message;
  if (history.attempts.includes(attempt)) return message;
  const attempts = history.attempts.map((each) => (each.number === attempt.number ? attempt : each));
  return remember(message, { attempts });
}

export function remember(message: Message, change: Partial<History>): Message {
  return changed(message, { history: historyWith(message, change) });
}

/** Not a spread: see `changed`. What an ordinary message gains is named, so that its history keeps one shape. */
function historyWith({ history }: Message, change: Partial<History>): History {
  return Object.assign({ attempts: history.attempts, changes: undefined, pricing: undefined }, history, change);
}

/** Keeps the first entry and the latest ones. */
function append<Entry>(entries: readonly Entry[], entry: Entry): Entry[] {
  return [...(entries.length < MAX_HISTORY ? entries : entries.toSpliced(1, 1)), entry];
}
