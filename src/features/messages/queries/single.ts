import { formatId } from '../../../core/ids.js';
import type { Message } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import { selectMessage } from '../../../store/messages/select.js';
import { LOOK_UP, procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { campaignsOf } from '../../campaigns/queries/records.js';
import type { MessageView } from '../schemas.js';
import { contentView, messageView } from './view.js';

export interface MessageRef {
  id: number;
  /** If set, another tenant's message is treated as not existing. */
  tenant: string | undefined;
}

export function isVisible(tx: Transaction, message: Message | undefined, { tenant }: MessageRef): message is Message {
  return !!message && (tenant === undefined || tx.session.streams.get(message.stream).tenant === tenant);
}

export function noSuchMessage({ id }: MessageRef): FairlaneError {
  return new FairlaneError('not_found', `There is no message ${formatId('msg', id)}.`);
}

export async function findMessage(tx: Transaction, ref: MessageRef): Promise<Message> {
  const message = await selectMessage(tx, ref.id);
  if (isVisible(tx, message, ref)) return message;
  throw noSuchMessage(ref);
}

export async function viewsOf(tx: Transaction, messages: Message[], withContent = false): Promise<MessageView[]> {
  const streamOf = (message: Message) => tx.session.streams.get(message.stream);
  const campaigns = await campaignsOf(tx, messages.map(streamOf));
  return messages.map((message) => {
    const campaign = campaigns.get(streamOf(message).campaign);
    const view = messageView(message, streamOf(message), tx.nowMs, campaign);
    return withContent ? { ...view, content: contentView(message, campaign) } : view;
  });
}

export const get = procedure(async (tx, ref: MessageRef): Promise<MessageView> => {
  return (await viewsOf(tx, [await findMessage(tx, ref)]))[0] as MessageView;
}, LOOK_UP);
