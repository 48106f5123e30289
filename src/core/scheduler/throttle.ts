import { SECOND_MS, SlidingSecond } from './sliding-second.js';

const MARGIN = 0.9;
const DEEPEST_CUT = 0.25;

/** Finds the provider's real limit: cut to just under what it took, then creep back up, faster the longer all is well. */
export class Throttle {
  private readonly refused = new SlidingSecond();
  private cutTo = Infinity;
  private cutAtMs = -Infinity;

  limit(rate: number, nowMs: number): number {
    if (this.cutTo === Infinity) return rate;
    const seconds = (nowMs - this.cutAtMs) / 1000;
    const recovered = this.cutTo * Math.exp(0.015 * seconds + 0.002 * seconds ** 2);
    if (recovered >= rate) this.cutTo = Infinity;
    return Math.min(rate, recovered);
  }

  /** `sentLastSecond` includes the refused requests. */
  observe(rate: number, sentLastSecond: number, startedAtMs: number, nowMs: number): void {
    this.refused.add(nowMs);
    // Until the provider's own second has emptied, refusals still answer the old pace.
    if (startedAtMs < this.cutAtMs + SECOND_MS) return;
    const limit = this.limit(rate, nowMs);
    const taken = sentLastSecond - this.refused.count(nowMs);
    this.cutTo = Math.max(1, limit * DEEPEST_CUT, Math.min(limit, taken) * MARGIN);
    this.cutAtMs = nowMs;
  }
}
