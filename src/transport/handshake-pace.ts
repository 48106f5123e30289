/** This many requests that lack a connection are a burst. Fewer each get one at once. */
const BURST = 32;
const STEP_MS = 100;
const LEAST_IN_A_STEP = 16;
/** The share of a step for which the thread worked. */
const BUSY = 0.5;

/**
 * When bulk may open a TLS connection. A handshake takes the CPU of about 50 sends, so hundreds at once would stop the
 * thread, and its replies, for seconds. After a burst the connections grow by a quarter in each step while the thread
 * waits for the provider, and by a hundredth while it is busy, since more of them would then not make it faster.
 */
export class HandshakePace {
  private left = Infinity;
  private wasAsked = false;

  constructor(
    private readonly inUse: () => number,
    private readonly askAgain: () => void,
  ) {}

  allowsOne(waiting: number): boolean {
    if (this.left === Infinity && waiting >= BURST) this.beginStep(LEAST_IN_A_STEP);
    this.wasAsked = true;
    return this.left-- > 0;
  }

  private beginStep(allowed: number): void {
    this.left = allowed;
    this.wasAsked = false;
    const before = performance.eventLoopUtilization();
    setTimeout(() => this.endStep(performance.eventLoopUtilization(before).utilization > BUSY), STEP_MS);
  }

  private endStep(wasBusy: boolean): void {
    if (wasBusy) this.beginStep(Math.max(1, this.inUse() / 100));
    else if (this.wasAsked) this.beginStep(Math.max(LEAST_IN_A_STEP, this.inUse() / 4));
    else this.left = Infinity;
    this.askAgain();
  }
}
