/** Gathers items until `when` calls back, since a message between threads costs far more than an item in it. */
export function inBatches<Item>(when: (flush: () => void) => unknown, send: (items: Item[]) => void) {
  const items: Item[] = [];
  return (item: Item): void => {
    if (items.push(item) === 1) when(() => send(items.splice(0)));
  };
}
