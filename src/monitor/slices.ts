import { setImmediate as letOthersRun } from 'node:timers/promises';

/** Under a millisecond of the scheduler's thread. */
const ITEMS_PER_SLICE = 500;

/** For a collection that grows with the tenants. It may change between slices. */
export async function eachInSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_PER_SLICE === 0) await letOthersRun();
  }
}
