const STEP_MS = 100;
const LEAST_IN_A_STEP = 16;
/** The share of a step for which the thread worked. */
const BUSY = 0.5;

/**
 * When bulk may open a TLS connection. A handshake takes the CPU of about 50 sends, so hundreds at once would stop the
 * thread, and its replies, for seconds. The connections grow by a quarter in each step while the thread waits for the
 * provider, and by a hundredth while it is busy, since more of them would then not make it faster.
 */
export class HandshakePace {
  /** In this step. Undefined while there is none. */
  private left: number | undefined;
  private wasAsked = false;

  constructor(
    private readonly inUse: () => number,
    private readonly askAgain: () => void,
  ) {}

  allowsOne(): boolean {
    this.left ??= this.beginStep(false);
    this.wasAsked = true;
    return this.left-- > 0;
  }

  /** Returns how many it allows. */
  private beginStep(isBusy: boolean): number {
    this.wasAsked = false;
    const before = performance.eventLoopUtilization();
    setTimeout(() => {
      const wasBusy = performance.eventLoopUtilization(before).utilization > BUSY;
      this.left = wasBusy || this.wasAsked ? this.beginStep(wasBusy) : undefined;
      this.askAgain();
    }, STEP_MS);
    return isBusy ? Math.max(1, this.inUse() / 100) : Math.max(LEAST_IN_A_STEP, this.inUse() / 4);
  }
}
