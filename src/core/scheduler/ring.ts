/** A first-in-first-out queue with O(1) ends. Taking from the front and adding to the back makes it a rotation. */
export class Ring<Item> {
  private items: Item[] = [];
  private front = 0;

  get size(): number {
    return this.items.length - this.front;
  }

  first(): Item | undefined {
    return this.items[this.front];
  }

  last(): Item | undefined {
    return this.size > 0 ? this.items[this.items.length - 1] : undefined;
  }

  add(item: Item): void {
    this.items.push(item);
  }

  take(): Item | undefined {
    if (this.size === 0) return undefined;
    const item = this.items[this.front++];
    if (this.front >= 32 && this.front * 2 >= this.items.length) {
      this.items = this.items.slice(this.front);
      this.front = 0;
    }
    return item;
  }
}

/** A ring in which an item stands at most once. */
export class UniqueRing<Item extends object> extends Ring<Item> {
  /** Flags, since adding to a Set and deleting from it for every message would keep rebuilding its table. */
  private readonly isIn = new WeakMap<Item, boolean>();

  override add(item: Item): void {
    if (this.isIn.get(item)) return;
    this.isIn.set(item, true);
    super.add(item);
  }

  override take(): Item | undefined {
    const item = super.take();
    if (item !== undefined) this.isIn.set(item, false);
    return item;
  }
}
