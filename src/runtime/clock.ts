/** Time of day catches up with a clock that was set back by running this much slower. */
const SLEW = 0.1;
/** An earlier run that was further ahead than this had a wrong clock, and is not followed. */
const LONGEST_STEP_MS = 600_000;

/**
 * Two readings. Rates and timers use `elapsedMs`, which no change to the system's clock touches.
 * Due times and deadlines use `nowMs`, which follows that clock, or a shared store's, but never runs backwards.
 */
export class Clock {
  private offsetMs = Date.now() - performance.now();
  private readAtMs = performance.now();
  private storeOffsetMs: number | undefined;

  elapsedMs(): number {
    return performance.now();
  }

  nowMs(): number {
    const elapsedMs = performance.now();
    const trueOffsetMs = this.storeOffsetMs ?? Date.now() - elapsedMs;
    this.offsetMs = Math.max(trueOffsetMs, this.offsetMs - (elapsedMs - this.readAtMs) * SLEW);
    this.readAtMs = elapsedMs;
    return Math.round(elapsedMs + this.offsetMs);
  }

  /** Carries on from an earlier run, should the system's clock have been set back in between. */
  notBefore(timeMs: number): void {
    const behindMs = timeMs - this.nowMs();
    if (behindMs > 0 && behindMs < LONGEST_STEP_MS) this.offsetMs += behindMs;
  }

  /**
   * A shared store's clock read `timeMs` at some moment since `askedAtMs`. All nodes keep its time, or a reply taken
   * by one whose clock is fast would not yet be due for the owner. Only what the reading proves wrong is corrected.
   */
  follow(timeMs: number, askedAtMs: number): void {
    const believedMs = this.storeOffsetMs ?? this.offsetMs;
    const offsetMs = Math.min(Math.max(believedMs, timeMs - this.elapsedMs()), timeMs - askedAtMs);
    // The first reading comes before the node has used the time for anything.
    if (this.storeOffsetMs === undefined) this.offsetMs = offsetMs;
    this.storeOffsetMs = offsetMs;
  }

  /** The `elapsedMs` at which `nowMs` will read `timeMs`. */
  elapsedAt(timeMs: number): number {
    return timeMs - this.nowMs() + this.elapsedMs();
  }
}
