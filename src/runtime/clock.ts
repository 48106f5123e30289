/** Time of day catches up with a clock that was set back by running this much slower. */
const SLEW = 0.1;

/**
 * Two readings. Rates and timers use `elapsedMs`, which no change to the system's clock touches.
 * Due times and deadlines use `nowMs`, which follows that clock but never runs backwards.
 */
export class Clock {
  private offsetMs = Date.now() - performance.now();
  private readAtMs = performance.now();

  elapsedMs(): number {
    return performance.now();
  }

  nowMs(): number {
    const elapsedMs = performance.now();
    this.offsetMs = Math.max(Date.now() - elapsedMs, this.offsetMs - (elapsedMs - this.readAtMs) * SLEW);
    this.readAtMs = elapsedMs;
    return Math.round(elapsedMs + this.offsetMs);
  }

  /** The `elapsedMs` at which `nowMs` will read `timeMs`. */
  elapsedAt(timeMs: number): number {
    return timeMs - this.nowMs() + this.elapsedMs();
  }
}
