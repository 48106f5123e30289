import { EVENT_LANES, type EventLane, forwardDestination, laneOfStatus } from '../../../core/events.js';
import type { Message } from '../../../core/message.js';
import type { ProviderUpdate } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import type { Transaction } from '../../../store/transaction.js';
import type { WebhookItem } from '../../../whatsapp/webhook.js';
import { emitForward } from '../../events/queries/log.js';

export interface Arrival {
  app: string;
  item: WebhookItem;
  /** Those of the app's numbers that it concerns. */
  numbers: NumberSettings[];
}

/** Passes an item on as the provider would have sent it, had the receiver sent the message itself. */
export function forward(tx: Transaction, { app, item, numbers }: Arrival, message: Message | undefined): void {
  const ofApp = tx.settings.apps.get(app)?.forward ?? [];
  const targets = numbers.some((number) => number.forward) ? numbers.flatMap((each) => each.forward ?? ofApp) : ofApp;
  const wanted = targets.filter(({ campaignStatuses }) => campaignStatuses || message?.laneReason !== 'campaign');
  // A status names the person, so none is stored for a message that has been erased.
  if (wanted.length === 0 || message?.contact === '') return;
  const { update } = item;
  const body = item.envelope(message && (message.details.caller?.callbackData ?? null));
  const contact = 'aliases' in update ? update.aliases[0] : undefined;
  const lane = laneOf(tx, update, message);
  for (const url of new Set(wanted.map((target) => target.url)))
    emitForward(tx, { destination: forwardDestination(app, url), lane }, body, contact);
}

function laneOf(tx: Transaction, { kind }: ProviderUpdate, message: Message | undefined): EventLane {
  if (kind !== 'status' && kind !== 'other') return EVENT_LANES.first;
  // What we do not know, such as another sender's statuses or a chat history, can come in bulk.
  return laneOfStatus(message ? tx.session.streams.get(message.stream).lane : 'bulk');
}
