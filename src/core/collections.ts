/** Adds to the list that a map has under the key. */
export function pushTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) pushTo(groups, keyOf(item), item);
  return groups;
}

/** `Array.prototype.flatMap`, which takes several times as long. */
export function flatMap<Item, Part>(items: readonly Item[], partsOf: (item: Item) => readonly Part[]): Part[] {
  const all: Part[] = [];
  for (const item of items) for (const part of partsOf(item)) all.push(part);
  return all;
}

export function partition<Item>(items: readonly Item[], test: (item: Item) => boolean): [yes: Item[], no: Item[]] {
  return [items.filter(test), items.filter((item) => !test(item))];
}

export function increase<Key>(counts: Map<Key, number>, key: Key, by = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}

/** The one instance that a map has of a class, made on first use. */
export function instanceIn<Kind>(instances: Map<unknown, unknown>, kind: new () => Kind): Kind {
  if (!instances.has(kind)) instances.set(kind, new kind());
  return instances.get(kind) as Kind;
}

export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

/** Takes up to `limit + 1` rows: the extra one shows that there is a next page. */
export function toPage<Row, Item>(
  rows: Row[],
  limit: number,
  viewOf: (row: Row) => Item,
  cursorOf: (row: Row) => string | number,
): { data: Item[]; next: string | null } {
  const next = rows.length > limit ? String(cursorOf(rows[limit - 1] as Row)) : null;
  return { data: rows.slice(0, limit).map(viewOf), next };
}
