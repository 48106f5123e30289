/** No more have come for this long, so their callers may all be waiting. */
const QUIET_MS = 3;
const LONGEST_MS = 20;
const FULL_GROUP = 48;

/**
 * Makes a stream of calls in groups, so that each group shares a commit. A commit writes whole pages and waits for the
 * disk, so it costs much the same for one call as for many. A call that comes alone is made at once.
 */
export class Gatherer {
  private readonly waiting: (() => void)[] = [];
  private underWay = 0;
  private timer: NodeJS.Timeout | undefined;

  async run<Output>(call: () => Promise<Output>): Promise<Output> {
    if (this.underWay > 0 || this.waiting.length > 0) await new Promise<void>((resolve) => this.join(resolve));
    this.underWay += 1;
    try {
      return await call();
    } finally {
      this.underWay -= 1;
    }
  }

  release(): void {
    clearInterval(this.timer);
    for (const go of this.waiting.splice(0)) go();
  }

  private join(go: () => void): void {
    const count = this.waiting.push(go);
    if (count === FULL_GROUP) this.release();
    else if (count === 1) this.watch(performance.now() + LONGEST_MS);
  }

  private watch(untilMs: number): void {
    let seen = this.waiting.length;
    this.timer = setInterval(() => {
      if (this.waiting.length === seen || performance.now() >= untilMs) this.release();
      seen = this.waiting.length;
    }, QUIET_MS);
  }
}
