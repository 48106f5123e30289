import { skipReasonOf } from '../../../core/campaign.js';
import { formatId } from '../../../core/ids.js';
import type { Message } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import * as transitions from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { selectMessages } from '../../../store/messages/rows.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { campaignsOf } from '../../campaigns/queries/records.js';
import type { MessageView } from '../schemas.js';
import { messageView } from './view.js';

export interface MessageRef {
  id: number;
  /** If set, another tenant's message is treated as not existing. */
  tenant: string | undefined;
}

export function visible(tx: Transaction, message: Message | undefined, { id, tenant }: MessageRef): Message {
  if (message && (tenant === undefined || tx.session.streams.get(message.stream).tenant === tenant)) return message;
  throw new FairlaneError('not_found', `There is no message ${formatId('msg', id)}.`);
}

export async function viewsOf(tx: Transaction, messages: Message[]): Promise<MessageView[]> {
  const streamOf = (message: Message) => tx.session.streams.get(message.stream);
  const campaigns = await campaignsOf(tx, messages.map(streamOf));
  return messages.map((each) => messageView(each, streamOf(each), tx.nowMs, campaigns.get(streamOf(each).campaign)));
}

export const get = procedure(async (tx, ref: MessageRef): Promise<MessageView> => {
  const [message] = await selectMessages(tx, 'WHERE id = ?', ref.id);
  return (await viewsOf(tx, [visible(tx, message, ref)]))[0] as MessageView;
});

export const cancel = procedure((tx, ref: MessageRef) =>
  change(tx, ref, async (message) => {
    if (message.state === 'queued' || message.reason === 'cancelled')
      return transitions.skip(message, 'cancelled', tx.nowMs);
    throw new FairlaneError('conflict', `The message is ${message.state}. Only a queued one can be cancelled.`);
  }),
);

export const retry = procedure((tx, ref: MessageRef) =>
  change(tx, ref, async (message) => {
    if (!transitions.canRetry(message)) {
      const what = message.contact === '' ? 'erased' : message.state;
      throw new FairlaneError(
        'conflict',
        `The message is ${what}. Only a failed, skipped or unknown one can be retried.`,
      );
    }
    const stream = tx.session.streams.get(message.stream);
    const campaign = (await campaignsOf(tx, [stream])).get(stream.campaign);
    const skipReason = campaign && skipReasonOf(campaign, tx.nowMs);
    if (skipReason)
      throw new FairlaneError('conflict', `The message cannot be retried, because its campaign is ${skipReason}.`);
    const expiresAtMs = Math.max(tx.nowMs, message.sendAtMs) + tx.settings.lanes[stream.lane].ttlMs;
    return transitions.retry(message, campaign ? null : expiresAtMs, tx.nowMs);
  }),
);

async function change(
  tx: Transaction,
  ref: MessageRef,
  make: (message: Message) => Promise<Message>,
): Promise<MessageView> {
  const messages = await MessageSet.byIds(tx, [ref.id]);
  messages.put(await make(visible(tx, messages.get(ref.id), ref)));
  await messages.save();
  return (await viewsOf(tx, messages.all()))[0] as MessageView;
}
