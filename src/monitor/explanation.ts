import { sum } from '../core/collections.js';
import { type Cause, type WaitRecord, waitsOf, withCampaignEnd } from '../core/explain.js';
import type { Attempt } from '../core/message.js';
import { OUTCOMES, STATES, spellDuration, WAITING, WHY_LANE, WHY_SKIPPED, WHY_SLOT } from '../core/sentences.js';
import { isoTime } from '../core/time.js';
import type { SkipReason } from '../core/words.js';
import type { MessageView } from '../features/messages/schemas.js';
import type { Explanation } from './schemas/explanation.js';

type Entry = [atMs: number, event: string, text: string];

export interface Evidence extends Omit<WaitRecord, 'present'> {
  view: MessageView;
  content: unknown;
  nowMs: number;
}

/** What happened to a message, in sentences. The present wait comes from the view, so that the two agree. */
export function explanationView({ view, content, nowMs, ...stored }: Evidence): Explanation {
  const record = {
    ...stored,
    message: withCampaignEnd(stored.message, stored.campaign, nowMs),
    present: view.waiting?.reason,
  };
  const waits = waitsOf(record, nowMs);
  const waitedMs = sum(waits, ([, ms]) => ms);
  const attempt = record.message.history.attempts.at(-1);
  return {
    id: view.id,
    message: view,
    content,
    summary: `${standingOf(view)}. ${waitingIn(waits, waitedMs, view.state === 'queued')}.`,
    whyLane: `It is in the ${view.lane} lane because ${WHY_LANE[view.laneReason]}.`,
    whySlot: attempt ? `It got its slot because ${WHY_SLOT[attempt.why]}.` : null,
    waitedMs,
    waits: waits.map(([reason, ms]) => ({ reason, ms, text: `It waited ${spellDuration(ms)} ${WAITING[reason]}.` })),
    timeline: timelineOf(record, view)
      .sort((a, b) => a[0] - b[0])
      .map(([atMs, event, text]) => ({ at: isoTime(atMs), event, text: `${text}.` })),
  };
}

function standingOf({ state, reason, waiting }: MessageView): string {
  if (waiting) return `It is waiting ${WAITING[waiting.reason]}${waiting.until ? `, until ${waiting.until}` : ''}`;
  if (state === 'skipped') return `${STATES.skipped} because ${WHY_SKIPPED[reason as SkipReason]}`;
  if (reason === 'held_for_quality_assessment')
    return `${STATES[state]}, but the provider holds it back until it has judged the template’s quality`;
  return reason ? `${STATES[state]} (${reason})` : STATES[state];
}

function waitingIn(waits: [Cause, number][], waitedMs: number, isQueued: boolean): string {
  const [cause, ms] = waits[0] ?? [];
  if (!cause) return isQueued ? 'It has only just been queued' : 'It did not have to wait';
  const total = `It ${isQueued ? 'has waited' : 'waited'} ${spellDuration(waitedMs)}`;
  return ms === waitedMs ? `${total} ${WAITING[cause]}` : `${total}, the longest part ${WAITING[cause]}`;
}

function timelineOf({ message }: WaitRecord, view: MessageView): Entry[] {
  const { attempts, changes = [] } = message.history;
  return [
    [message.createdAtMs, 'queued', 'It was queued'],
    ...attempts.flatMap(entriesOf),
    ...changes.map(([state, atMs], index): Entry => {
      if (state === 'queued') return [atMs, state, 'It was queued again, on request'];
      // Only the present state's reason is kept.
      return [atMs, state, index === changes.length - 1 && state === view.state ? standingOf(view) : STATES[state]];
    }),
  ];
}

function entriesOf({ number, startedAtMs, why, endedAtMs, outcome, error }: Attempt): Entry[] {
  const start: Entry = [startedAtMs, 'sending', `Attempt ${number} got a slot because ${WHY_SLOT[why]}`];
  if (endedAtMs === undefined || !outcome) return [start];
  const detail = error ? `: ${error.message.replace(/\.$/, '')}${error.code ? ` (code ${error.code})` : ''}` : '';
  return [start, [endedAtMs, outcome, OUTCOMES[outcome] + detail]];
}
