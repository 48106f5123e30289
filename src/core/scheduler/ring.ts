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
