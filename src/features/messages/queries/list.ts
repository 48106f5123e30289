import type { Message } from '../../../core/message.js';
import { selectMessages } from '../../../store/messages/select.js';
import { LISTING, procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { campaignsOf } from '../../campaigns/queries/records.js';
import type { MessageView } from '../schemas.js';
import { type Filter, Search } from './find.js';
import { viewsOf } from './single.js';

/** Reading a few more than are wanted shows whether there is a next page, and saves steps when many do not match. */
const SPARE = 50;

export interface ListStep extends Filter {
  beforeId: number | undefined;
  limit: number;
  withContent: boolean;
  /** Leaves out the rows of campaigns that were never started. */
  withoutDrafts?: boolean;
}

/** Part of a page, newest first. With `nextId`, there may be more before that id. */
export const list = procedure(
  async (tx, step: ListStep): Promise<{ views: MessageView[]; nextId: number | undefined }> => {
    const search = await Search.of(tx, step);
    const { ids, horizon } = await search.candidates(step.beforeId, step.limit + SPARE);
    const found = (await selectMessages(tx, ids)).reverse().filter((message) => search.matches(message));
    const matching = step.withoutDrafts ? await withoutDrafts(tx, found) : found;
    const page = matching.slice(0, step.limit);
    return {
      views: await viewsOf(tx, page, step.withContent),
      nextId: matching.length > page.length ? page.at(-1)?.id : horizon,
    };
  },
  LISTING,
);

async function withoutDrafts(tx: Transaction, messages: Message[]): Promise<Message[]> {
  const streamOf = (message: Message) => tx.session.streams.get(message.stream);
  const campaigns = await campaignsOf(tx, messages.map(streamOf));
  return messages.filter((message) => {
    const campaign = campaigns.get(streamOf(message).campaign);
    return !campaign || campaign.startedAtMs !== undefined;
  });
}
