const LONGEST_MS = 20;
/** With 64 callers or more, one group is then read while another is stored. */
const FULL_GROUP = 32;

/**
 * Makes a stream of calls in groups, so that each group shares a commit. A commit writes whole pages and waits for the
 * disk, so it costs much the same for one call as for many.
 */
export class Gatherer {
  private readonly waiting: (() => void)[] = [];
  private underWay = 0;
  /** The most that were open at once lately. Callers with that few connections cannot fill a larger group. */
  private expected = 1;
  private timer: NodeJS.Timeout | undefined;

  async run<Output>(call: () => Promise<Output>): Promise<Output> {
    await new Promise<void>((resolve) => this.join(resolve));
    try {
      return await call();
    } finally {
      this.underWay -= 1;
    }
  }

  release(): void {
    clearTimeout(this.timer);
    this.underWay += this.waiting.length;
    for (const go of this.waiting.splice(0)) go();
  }

  private join(go: () => void): void {
    const count = this.waiting.push(go);
    this.expected = Math.min(FULL_GROUP, Math.max(this.expected, count + this.underWay));
    if (count >= this.expected) this.release();
    else if (count === 1) this.timer = setTimeout(() => this.expectFewer(), LONGEST_MS);
  }

  private expectFewer(): void {
    this.expected = this.waiting.length;
    this.release();
  }
}
