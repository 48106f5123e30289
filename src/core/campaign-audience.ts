import { type Campaign, skipReasonOf, startOf } from './campaign.js';
import type { Message } from './message.js';
import { HOUR_MS } from './time.js';
import type { MessageState } from './words.js';

// Who among a campaign's rows answered, should get a follow-up, or would get the same message twice.

export const REPEAT_WITHIN_MS = 12 * HOUR_MS;
export const ANSWER_WITHIN_MS = 72 * HOUR_MS;

const MAX_ANSWER_CHARS = 1000;
const MAX_BUTTON_CHARS = 100;
const MAX_BUTTONS = 10;

/** What the recipient of a campaign's row did about it. */
export interface Answer {
  repliedAtMs?: number;
  /** Of the first reply. */
  text?: string;
  buttons?: string[];
  optedOut?: true;
}

declare module './message.js' {
  interface History {
    answer?: Answer;
  }
}

/** Replies come in any order, and the earliest is kept. */
export function withReply(answer: Answer, atMs: number, text: string, button: string | undefined): Answer {
  const isFirst = atMs < (answer.repliedAtMs ?? Infinity);
  const { buttons = [] } = answer;
  const title = button && cut(button, MAX_BUTTON_CHARS);
  return {
    ...answer,
    ...(isFirst && { repliedAtMs: atMs, text: cut(text, MAX_ANSWER_CHARS) }),
    ...(title && !buttons.includes(title) && buttons.length < MAX_BUTTONS && { buttons: [...buttons, title] }),
  };
}

/** What is left can be stored as text: it has no NUL, and no half of a character. */
export function cut(text: string, chars: number): string {
  return text.slice(0, chars).replace(/[\0\p{Surrogate}]/gu, '');
}

/** The provider has taken these, and has not failed them since. */
export const SENT_STATES: readonly MessageState[] = ['accepted', 'sent', 'delivered', 'read'];

/** When it left, if it may have reached its recipient. */
export function sentAtMsOf({ state, history }: Message): number | undefined {
  const mayHaveArrived = SENT_STATES.includes(state) || state === 'sending' || state === 'unknown';
  return mayHaveArrived ? history.attempts.at(-1)?.startedAtMs : undefined;
}

/** A new start time for a campaign. */
export type Move = Pick<Campaign, 'sendAtMs'>;

export const startMsOf = (campaign: Campaign, nowMs: number, move?: Move): number =>
  Math.max(nowMs, startOf({ ...campaign, ...move }));

/** A draft may repeat another campaign by starting, and one that has started by moving to another time. */
export function mayRepeat(campaign: Campaign, nowMs: number, move?: Move): boolean {
  if (!move) return campaign.state === 'draft';
  const hasRowsToSend = campaign.state === 'running' || campaign.state === 'paused';
  return hasRowsToSend && startMsOf(campaign, nowMs, move) !== startMsOf(campaign, nowMs);
}

/** Whether a row of `campaign` went, or is due to go, close to the start of another. */
export function goesNear(row: Message, campaign: Campaign, startMs: number, nowMs: number): boolean {
  const willGo = row.state === 'queued' && !skipReasonOf(campaign, nowMs);
  const atMs = willGo ? Math.max(nowMs, startOf(campaign)) : sentAtMsOf(row);
  return atMs !== undefined && Math.abs(atMs - startMs) < REPEAT_WITHIN_MS;
}

export const AUDIENCES = ['unsent', 'failed', 'unread', 'unanswered', 'replied'] as const;
export type Audience = (typeof AUDIENCES)[number];

/** A follow-up to one of these takes the place of a retry of the rows in that state. */
export const STATE_TAKEN_OVER: Partial<Record<Audience, MessageState>> = { unsent: 'skipped', failed: 'failed' };

export function isIn(audience: Audience, { state, history }: Message, source: Campaign): boolean {
  const hasReplied = history.answer?.repliedAtMs !== undefined;
  switch (audience) {
    case 'unsent':
      return state === 'skipped' || (state === 'queued' && source.state === 'cancelled');
    case 'failed':
      return state === 'failed';
    case 'unread':
      return SENT_STATES.includes(state) && state !== 'read' && !hasReplied;
    case 'unanswered':
      return SENT_STATES.includes(state) && !hasReplied;
    case 'replied':
      return hasReplied;
  }
}
