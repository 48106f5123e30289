import { isOpen } from '../../../core/message.js';
import { procedure } from '../../../store/procedure.js';
import type { MessageObserver } from '../../../store/session.js';
import { messageView } from '../../messages/queries/view.js';
import type { MessageView } from '../../messages/schemas.js';
import { emitEvent, wantsEvents } from './log.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    message: { view: MessageView };
  }
}

/** Whether the host wants to hear of every change of state. */
class Listener {
  isWatching = false;
}

/** Turns the `message` notices on or off. */
export const watch = procedure(async (tx, isWatching: boolean): Promise<void> => {
  tx.session.memory(Listener).isWatching = isWatching;
});

export const reportChange: MessageObserver = (tx, before, message) => {
  if (before ? before.state === message.state : message.laneReason === 'campaign') return;
  const { isWatching } = tx.session.memory(Listener);
  const stream = tx.session.streams.get(message.stream);
  const posts = !isOpen(message.state) && wantsEvents(tx, stream.tenant);
  if (!posts && !isWatching) return;
  const view = messageView(message, stream, tx.nowMs);
  if (isWatching) tx.announce({ kind: 'message', view });
  if (posts) emitEvent(tx, stream.tenant, `message.${message.state}`, view, message.contact);
};
