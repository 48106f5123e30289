import { type Campaign, deadlineOf, skipReasonOf, startOf } from './campaign.js';
import { increase } from './collections.js';
import type { Message } from './message.js';
import { remember, skip } from './transitions.js';
import type { MessageState, WaitReason } from './words.js';

/** `stopped` is time in which no node was sending for the message's account. */
export type Cause = WaitReason | 'stopped';

/** From this moment, a stream waited for this reason, or for none. */
export type CauseChange = [atMs: number, reason: WaitReason | ''];
export type Span = [fromMs: number, untilMs: number];
type Period = [cause: Cause, fromMs: number, untilMs: number];

/** What is on record about one message's waiting. The lists are in order of time. */
export interface WaitRecord {
  message: Message;
  campaign: Campaign | undefined;
  changes: CauseChange[];
  downtimes: Span[];
  /** What it waits for now, if it is queued. */
  present: WaitReason | undefined;
}

/** Waits that someone asked for. They make nothing late, and go on whether or not a node is running. */
export function isIntended(cause: Cause | '' | undefined): boolean {
  return cause === 'paused' || cause === 'scheduled' || cause === 'send_window' || cause === 'quota';
}

/** Gives each millisecond that the message was queued to exactly one cause. Longest first. */
export function waitsOf(record: WaitRecord, nowMs: number): [cause: Cause, ms: number][] {
  const totals = new Map<Cause, number>();
  const own = ownWaits(record, nowMs);
  const shared = sharedWaits(record);
  for (const [span, lastObstacle] of queuedSpans(record, nowMs)) {
    // A crash is dated by the node's last sign of life, so a wait that ended inside a downtime came before it.
    const downtimes = record.downtimes.filter(([, untilMs]) => untilMs <= span[1]);
    const byPrecedence: Period[][] = [
      own,
      shared.filter(([cause]) => isIntended(cause)),
      downtimes.map((downtime) => ['stopped', ...downtime]),
      shared,
      // Too short for any sample to have seen it.
      [[lastObstacle, ...span]],
    ];
    byPrecedence.reduce((open, periods) => open.flatMap((part) => claim(part, periods, totals)), [span]);
  }
  return [...totals].sort((a, b) => b[1] - a[1]);
}

/** Each stretch that the message spent queued, with the last thing that stood in its way. */
function queuedSpans({ message, present }: WaitRecord, nowMs: number): [Span, WaitReason][] {
  const { attempts, changes = [] } = message.history;
  const spanUntil = (untilMs: number, before: { attempts: typeof attempts; changes: typeof changes }): Span => {
    const marks = [
      ...before.attempts.map(({ startedAtMs, endedAtMs }) => endedAtMs ?? startedAtMs),
      ...before.changes.map(([, atMs]) => atMs),
    ];
    return [Math.min(untilMs, Math.max(message.createdAtMs, ...marks)), untilMs];
  };
  const spans = attempts.map(({ startedAtMs, waitedFor }, index): [Span, WaitReason] => {
    const retries = changes.filter(([state, atMs]) => state === 'queued' && atMs <= startedAtMs);
    return [spanUntil(startedAtMs, { attempts: attempts.slice(0, index), changes: retries }), waitedFor];
  });
  for (const [index, [state, atMs]] of changes.entries()) {
    if (state !== 'skipped' && state !== 'failed') continue;
    const earlier = attempts.filter(({ startedAtMs }) => startedAtMs <= atMs);
    spans.push([spanUntil(atMs, { attempts: earlier, changes: changes.slice(0, index) }), 'turn']);
  }
  if (message.state === 'queued') spans.push([spanUntil(nowMs, { attempts, changes }), present ?? 'turn']);
  return spans;
}

/** An ended campaign's rows are rewritten at leisure, but they were skipped from the moment of its end. */
export function withCampaignEnd(message: Message, campaign: Campaign | undefined, nowMs: number): Message {
  const skipReason = campaign && skipReasonOf(campaign, nowMs);
  if (!skipReason) return message;
  const endMs = Math.min(nowMs, (skipReason === 'cancelled' ? campaign.finishedAtMs : deadlineOf(campaign)) ?? nowMs);
  const skipped = skip(message, skipReason, endMs);
  const changes = skipped.history.changes?.map(([state, atMs]): [MessageState, number] =>
    state === 'skipped'
      ? [state, Math.min(atMs, Math.max(endMs, message.history.attempts.at(-1)?.endedAtMs ?? 0))]
      : [state, atMs],
  );
  return remember(skipped, { changes });
}

function ownWaits({ message, campaign }: WaitRecord, nowMs: number): Period[] {
  const startsAtMs = campaign && campaign.startedAtMs === undefined ? nowMs : startOf(campaign);
  return [['scheduled', 0, Math.max(message.sendAtMs, startsAtMs)], ...(message.history.waits ?? [])];
}

function sharedWaits({ changes, downtimes }: WaitRecord): Period[] {
  return changes.flatMap(([atMs, reason], index): Period[] => {
    // A node that starts knows nothing of the causes on record, so it would never end them.
    const restartMs = downtimes.find(([, untilMs]) => untilMs > atMs)?.[1] ?? Infinity;
    return reason === '' ? [] : [[reason, atMs, Math.min(restartMs, changes[index + 1]?.[0] ?? Infinity)]];
  });
}

/** Adds to `totals` what the periods cover of the span, and returns the parts that they leave. */
function claim([fromMs, untilMs]: Span, periods: Period[], totals: Map<Cause, number>): Span[] {
  const left: Span[] = [];
  let doneMs = fromMs;
  for (const period of periods) {
    const startMs = Math.max(doneMs, period[1]);
    const endMs = Math.min(untilMs, period[2]);
    if (endMs <= startMs) continue;
    if (startMs > doneMs) left.push([doneMs, startMs]);
    increase(totals, period[0], endMs - startMs);
    doneMs = endMs;
  }
  return doneMs < untilMs ? [...left, [doneMs, untilMs]] : left;
}
