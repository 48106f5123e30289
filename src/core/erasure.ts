import { changed, type Message } from './message.js';
import { skip } from './transitions.js';

/** Leaves only what the counts and the timeline need. One that was still to go is skipped. */
export function erase(message: Message, nowMs: number): Message {
  const { row, caller } = message.details;
  const ended = skip(message, 'cancelled', nowMs);
  const { history } = ended;
  // The provider's ids encode the phone number, and its errors may quote it.
  const attempts = history.attempts.map(({ providerId: _, error, ...attempt }) => ({
    ...attempt,
    error: error && { code: error.code, message: 'Erased.' },
  }));
  return changed(ended, {
    contact: '',
    content: message.laneReason === 'campaign' ? '[]' : '{}',
    idempotencyKey: undefined,
    template: undefined,
    isDamaged: undefined,
    lock: null,
    place: 0,
    details: { row, caller: caller && { node: caller.node } },
    history: {
      ...history,
      attempts,
      reply: undefined,
      answer: history.answer && { ...history.answer, text: undefined },
    },
  });
}
