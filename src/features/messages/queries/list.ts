import { selectMessages } from '../../../store/messages/select.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import type { MessageView } from '../schemas.js';
import { type Filter, Search } from './find.js';
import { viewsOf } from './single.js';

/** Reading a few more than are wanted shows whether there is a next page, and saves steps when many do not match. */
const SPARE = 50;

export interface ListStep extends Filter {
  beforeId: number | undefined;
  limit: number;
  withContent: boolean;
}

/** Part of a page, newest first. With `nextId`, there may be more before that id. */
export const list = procedure(
  async (tx, step: ListStep): Promise<{ views: MessageView[]; nextId: number | undefined }> => {
    const search = await Search.of(tx, step);
    const { ids, horizon } = await search.candidates(step.beforeId, step.limit + SPARE);
    const matching = (await selectMessages(tx, ids)).reverse().filter((message) => search.matches(message));
    const page = matching.slice(0, step.limit);
    return {
      views: await viewsOf(tx, page, step.withContent),
      nextId: matching.length > page.length ? page.at(-1)?.id : horizon,
    };
  },
  LONG_RUNNING,
);
