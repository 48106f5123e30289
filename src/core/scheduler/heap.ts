export interface HeapItem {
  /** Its position, or -1 while it is outside the heap. */
  heapIndex: number;
}

/** A binary min-heap whose items know their place, so that one can be moved or removed in O(log n). */
export class Heap<Item extends HeapItem> {
  private readonly items: Item[] = [];

  constructor(private readonly precedes: (a: Item, b: Item) => boolean) {}

  get size(): number {
    return this.items.length;
  }

  peek(): Item | undefined {
    return this.items[0];
  }

  /** Adds the item, or moves it if it is already inside. */
  place(item: Item): void {
    if (item.heapIndex < 0) item.heapIndex = this.items.push(item) - 1;
    this.sink(item, this.rise(item, item.heapIndex));
  }

  remove(item: Item): void {
    if (item.heapIndex < 0) return;
    const last = this.items.pop() as Item;
    if (last !== item) this.sink(last, this.rise(last, item.heapIndex));
    item.heapIndex = -1;
  }

  private rise(item: Item, from: number): number {
    let index = from;
    while (index > 0) {
      const parentIndex = (index - 1) >> 1;
      const parent = this.items[parentIndex] as Item;
      if (!this.precedes(item, parent)) break;
      this.put(parent, index);
      index = parentIndex;
    }
    return index;
  }

  private sink(item: Item, from: number): void {
    let index = from;
    for (let childIndex = 2 * index + 1; childIndex < this.items.length; childIndex = 2 * index + 1) {
      const right = this.items[childIndex + 1];
      if (right && this.precedes(right, this.items[childIndex] as Item)) childIndex += 1;
      const child = this.items[childIndex] as Item;
      if (!this.precedes(child, item)) break;
      this.put(child, index);
      index = childIndex;
    }
    this.put(item, index);
  }

  private put(item: Item, index: number): void {
    this.items[index] = item;
    item.heapIndex = index;
  }
}
