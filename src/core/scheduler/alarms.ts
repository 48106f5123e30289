import { Heap, type HeapItem } from './heap.js';

export class Alarm implements HeapItem {
  heapIndex = -1;
  atMs = Infinity;

  constructor(readonly onDue: (nowMs: number) => void) {}
}

/** Blocked work waits here, out of every rotation. The shell needs one real timer, set to `nextMs`. */
export class Alarms {
  private readonly heap = new Heap<Alarm>((a, b) => a.atMs < b.atMs);

  get nextMs(): number {
    return this.heap.peek()?.atMs ?? Infinity;
  }

  /** `Infinity` turns the alarm off. */
  set(alarm: Alarm, atMs: number): void {
    alarm.atMs = atMs;
    if (atMs === Infinity) this.heap.remove(alarm);
    else this.heap.place(alarm);
  }

  runDue(nowMs: number): void {
    for (let alarm = this.heap.peek(); alarm && alarm.atMs <= nowMs; alarm = this.heap.peek()) {
      this.set(alarm, Infinity);
      alarm.onDue(nowMs);
    }
  }
}
