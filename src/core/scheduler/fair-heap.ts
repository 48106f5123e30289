import { Heap, type HeapItem } from './heap.js';

export class FairItem implements HeapItem {
  heapIndex = -1;
  /** Cost served so far, divided by weight. The lowest goes next. */
  pass = 0;
  arrival = 0;
  promoted = false;
}

function precedes(a: FairItem, b: FairItem): boolean {
  if (a.promoted !== b.promoted) return a.promoted;
  return a.pass === b.pass ? a.arrival < b.arrival : a.pass < b.pass;
}

/** Start-time fair queueing: tenants take turns by weight, charged by cost. */
export class FairHeap<Item extends FairItem> {
  private readonly heap = new Heap<Item>(precedes);
  private pass = 0;
  private arrivals = 0;

  get size(): number {
    return this.heap.size;
  }

  get hasPromoted(): boolean {
    return this.heap.peek()?.promoted === true;
  }

  join(item: Item): void {
    if (item.heapIndex >= 0) return;
    // Without this floor, a tenant back from a quiet night would own the lane until it caught up.
    item.pass = Math.max(item.pass, this.pass);
    item.arrival = this.arrivals++;
    this.heap.place(item);
  }

  /** Removes the item whose turn it is. It joins again after it has been charged. */
  take(): Item {
    const item = this.heap.peek() as Item;
    this.heap.remove(item);
    if (!item.promoted) this.pass = Math.max(this.pass, item.pass);
    return item;
  }

  charge(item: Item, amount: number): void {
    item.pass += amount;
    if (item.heapIndex >= 0) this.heap.place(item);
  }

  promote(item: Item): void {
    item.promoted = true;
    if (item.heapIndex >= 0) this.heap.place(item);
  }
}
