import { setTimeout as sleep } from 'node:timers/promises';

/** A clock that every process on the machine shares. */
export const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6;

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const startMs = nowMs();
  await work();
  return nowMs() - startMs;
}

export async function until(what: string, isSo: () => Promise<boolean>, limitMs = 60_000): Promise<void> {
  const deadlineMs = nowMs() + limitMs;
  while (!(await isSo())) {
    if (nowMs() > deadlineMs) throw new Error(`Waited ${limitMs / 1000} s for ${what}.`);
    await sleep(10);
  }
}

/** Does `step` again and again, with a pause before each, until `work` ends. */
export async function repeatDuring(
  work: Promise<unknown>,
  pauseMs: () => number,
  step: () => Promise<unknown> | undefined,
): Promise<void> {
  const ended = new AbortController();
  const repeat = async (): Promise<void> => {
    while (await sleep(pauseMs(), true, { signal: ended.signal }).catch(() => false)) await step();
  };
  await Promise.all([work.finally(() => ended.abort()), repeat()]);
}

/** Does `count` steps, with `clients` of them under way at a time. */
export async function inParallel(
  clients: number,
  count: number,
  step: (index: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const client = async (): Promise<void> => {
    while (next < count) await step(next++);
  };
  await Promise.all(Array.from({ length: clients }, client));
}

export function limited(minutes: number, work: Promise<void>): Promise<void> {
  const overdue = sleep(minutes * 60_000).then(() => Promise.reject(new Error(`It ran for over ${minutes} minutes.`)));
  return Promise.race([work, overdue]);
}

/** Returns a function that adds an item. Items are worked on in their order, `workers` at a time. */
export function workQueue<Item>(workers: number, work: (item: Item) => Promise<unknown>): (item: Item) => void {
  let [adding, taking, busy]: [Item[], Item[], number] = [[], [], 0];
  const drain = async (): Promise<void> => {
    for (busy += 1; taking.length + adding.length > 0; await work(taking.pop() as Item))
      if (taking.length === 0) [taking, adding] = [adding.reverse(), []];
    busy -= 1;
  };
  return (item) => {
    adding.push(item);
    if (busy < workers) void drain();
  };
}
