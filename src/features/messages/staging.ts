import type { Draft } from '../../core/draft.js';
import { STAGED } from '../../core/message.js';
import type { FairlaneError } from '../../core/refusal.js';
import type { Store } from '../../service/queries/store.js';

/** A few milliseconds of the store's thread. */
const SLICE_CHARS = 256 * 1024;

/** Stores the contents of a large batch ahead, in slices, so that the commit that `queue` makes is short. */
export async function withStagedContents<Output>(
  store: Store,
  drafts: Draft[],
  queue: () => Promise<Output>,
): Promise<Output> {
  const { tenant } = drafts[0] as Draft;
  const staged: number[][] = [];
  const dropUnused = async (): Promise<void> => {
    // What is left goes with retention.
    for (const ids of staged) await store.messages.unstage({ tenant, ids }).catch(() => {});
  };
  try {
    for (const slice of slicesOf(drafts)) {
      const ids = await store.messages.stage({ tenant, contents: slice.map(({ content }) => content) });
      for (const [index, draft] of slice.entries()) Object.assign(draft, { stagedId: ids[index], content: STAGED });
      staged.push(ids);
    }
    const output = await queue();
    await dropUnused();
    return output;
  } catch (error) {
    // A commit whose outcome is in doubt may still need them.
    if ((error as FairlaneError).code !== 'unavailable') await dropUnused();
    throw error;
  }
}

function* slicesOf(drafts: Draft[]): Generator<Draft[]> {
  for (let start = 0, end = 0; start < drafts.length; start = end) {
    for (let chars = 0; end < drafts.length && chars < SLICE_CHARS; end++)
      chars += (drafts[end] as Draft).content.length;
    yield drafts.slice(start, end);
  }
}
