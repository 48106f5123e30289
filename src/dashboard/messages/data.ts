import type { MessageState } from '../../core/words.js';
import type { Explanation } from '../../monitor/schemas/explanation.js';
import { type Resource, useResource } from '../data/resource.js';

/** The sooner a state is likely to change, the sooner it is read again. */
const EVERY_MS: Record<MessageState, number> = {
  queued: 2000,
  sending: 1000,
  accepted: 5000,
  sent: 5000,
  delivered: 15_000,
  read: 60_000,
  failed: 5000,
  skipped: 5000,
  unknown: 5000,
};

export function useExplanation(id: string): Resource<Explanation> {
  return useResource(`v1/messages/${id}/explain`, ({ message }) => EVERY_MS[message.state]);
}
