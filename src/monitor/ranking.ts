/** In a score, trouble outweighs any traffic, and traffic any backlog. */
export const TROUBLE = 1e15;
export const TRAFFIC = 1e9;

/** The items with the highest scores, in one pass. Equals keep their order, and a score of -Infinity is left out. */
export function top<Item>(items: Iterable<Item>, most: number, scoreOf: (item: Item) => number): Item[] {
  const best: [score: number, Item][] = [];
  for (const item of items) {
    const score = scoreOf(item);
    if (score <= (best[most - 1]?.[0] ?? -Infinity)) continue;
    best.splice(best.findLastIndex(([other]) => other >= score) + 1, 0, [score, item]);
    if (best.length > most) best.pop();
  }
  return best.map(([, item]) => item);
}

export function firstOf<Item>(items: Iterable<Item>, most: number): Item[] {
  const first: Item[] = [];
  for (const item of items) if (first.push(item) === most) break;
  return first;
}
