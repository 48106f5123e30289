import { setImmediate as letOthersRun } from 'node:timers/promises';
import { pushTo } from '../core/collections.js';

/** Those that wait for a turn, by owner. The map's order is that of the rotation. */
const waiting = new Map<string | undefined, (() => void)[]>();

/**
 * For work on the scheduler's thread whose cost follows a caller's input: await this between slices of it.
 * One slice runs in each turn of the event loop, however many are waiting, and owners rotate.
 */
export function nextTurn(owner: string | undefined): Promise<void> {
  if (waiting.size === 0) setImmediate(giveTurn);
  return new Promise((resolve) => {
    pushTo(waiting, owner, resolve);
  });
}

function giveTurn(): void {
  const [owner, queue] = waiting.entries().next().value as [string | undefined, (() => void)[]];
  waiting.delete(owner);
  queue.shift()?.();
  if (queue.length > 0) waiting.set(owner, queue);
  if (waiting.size > 0) setImmediate(giveTurn);
}

/** For a collection that grows with the tenants, and may change between slices. Keep a slice to a millisecond or two. */
export async function eachInSlices<Item>(
  items: Iterable<Item>,
  visit: (item: Item) => void,
  itemsPerSlice = 500,
): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % itemsPerSlice === 0) await letOthersRun();
  }
}

let ending: Promise<void> | undefined;

/** All who wait go on together, once the sockets that were ready have been read. */
export function endOfTurn(): Promise<void> {
  ending ??= new Promise((resolve) =>
    setImmediate(() => {
      ending = undefined;
      resolve();
    }),
  );
  return ending;
}
