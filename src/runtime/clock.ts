/** Time of day catches up with a clock that was set back by running this much slower. */
const SLEW = 0.1;
/** An earlier run that was further ahead than this had a wrong clock, and is not followed. */
const LONGEST_STEP_MS = 600_000;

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

  /** Carries on from an earlier run, should the system's clock have been set back in between. */
  notBefore(timeMs: number): void {
    const behindMs = timeMs - this.nowMs();
    if (behindMs > 0 && behindMs < LONGEST_STEP_MS) this.offsetMs += behindMs;
  }

  /** The `elapsedMs` at which `nowMs` will read `timeMs`. */
  elapsedAt(timeMs: number): number {
    return timeMs - this.nowMs() + this.elapsedMs();
  }
}
