import { Ring } from './ring.js';

/** Ten milliseconds over, because the provider times a request when it arrives and we when it leaves. */
export const SECOND_MS = 1010;

/** Counts what happened in the last second, in at most one entry a millisecond. */
export class SlidingSecond {
  private readonly entries = new Ring<{ leavesAtMs: number; count: number }>();
  private total = 0;

  add(nowMs: number, count = 1): void {
    const leavesAtMs = Math.ceil(nowMs) + SECOND_MS;
    const last = this.entries.last();
    if (last?.leavesAtMs === leavesAtMs) last.count += count;
    else this.entries.add({ leavesAtMs, count });
    this.total += count;
    this.count(nowMs);
  }

  count(nowMs: number): number {
    while (this.nextDropMs <= nowMs) this.total -= this.entries.take()?.count ?? 0;
    return this.total;
  }

  get nextDropMs(): number {
    return this.entries.first()?.leavesAtMs ?? Infinity;
  }
}
