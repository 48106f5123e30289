import type { History, Message } from './message.js';
import type { ProviderError } from './outcome.js';

/** How a message ended, as far as a caller of the Graph route needs to know. */
export interface Ending extends Pick<Message, 'id' | 'state' | 'reason'> {
  /** These are of its last attempt. */
  providerId?: string | undefined;
  error?: ProviderError | undefined;
  reply?: History['reply'];
}

export function endingOf({ id, state, reason, history }: Message): Ending {
  const { providerId, error } = history.attempts.at(-1) ?? {};
  return { id, state, reason, providerId, error, reply: history.reply };
}
