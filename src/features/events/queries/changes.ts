import { EVENT_LANES, laneOfStatus } from '../../../core/events.js';
import { isOpen } from '../../../core/message.js';
import { onArrival } from '../../../store/procedure.js';
import type { MessageObserver } from '../../../store/session.js';
import { messageView } from '../../messages/queries/view.js';
import type { MessageView } from '../../messages/schemas.js';
import { addChange, eventBody, feedOf, routeOf, Subscribers } from './log.js';
import { changeOf } from './snapshot.js';
import { StagedChanges } from './staged.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    message: { view: MessageView };
  }
}

/** Turns the `message` and `event` notices on or off. */
export const listen = onArrival((session, listeners: Subscribers['listeners']) => {
  session.memory(Subscribers).listeners = listeners;
});

export const reportChange: MessageObserver = (tx, before, message) => {
  if (before ? before.state === message.state : message.laneReason === 'campaign') return;
  const { listeners, expected } = tx.session.memory(Subscribers);
  const stream = tx.session.streams.get(message.stream);
  if (listeners.message) tx.announce({ kind: 'message', view: messageView(message, stream, tx.nowMs) });
  if (isOpen(message.state)) return;

  const { tenant } = stream;
  const isWanted = tx.settings.tenants.get(tenant)?.eventTypes !== undefined || expected.has(tenant);
  if (!isWanted && !listeners.event) return;
  const type = `message.${message.state}`;
  const route = routeOf(tx, tenant, type, isWanted ? laneOfStatus(stream.lane) : EVENT_LANES.unposted);
  if (!route) return;
  const change = JSON.stringify(changeOf(message, stream, tx.nowMs));
  // The host's listener is given the event's id, which it gets in the log.
  if (stream.lane === 'bulk' && !listeners.event) return tx.collector(StagedChanges).add(route, change, tx.nowMs);
  const heard = listeners.event ? eventBody(type, tx.nowMs, messageView(message, stream, tx.nowMs)) : undefined;
  addChange(feedOf(tx, route), change, tx.nowMs, heard);
};
