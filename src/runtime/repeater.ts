/** Runs a chore now and then, one run at a time. */
export class Repeater {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  /** Those who wait for the next run. */
  private readonly callers: (() => void)[] = [];
  private stopped = false;

  /** The chore returns whether it has more to do at once. One that fails is simply run again later. */
  constructor(
    private readonly everyMs: number | (() => number),
    private readonly chore: () => Promise<boolean>,
  ) {}

  /** Resolves when a run that began after this call has ended. */
  run(): Promise<void> {
    if (this.stopped) return this.running ?? Promise.resolve();
    const ended = new Promise<void>((resolve) => this.callers.push(resolve));
    this.running ??= this.loop();
    return ended;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async loop(): Promise<void> {
    clearTimeout(this.timer);
    while (this.callers.length > 0) {
      const callers = this.callers.splice(0);
      for (let hasMore = true; hasMore && !this.stopped; ) hasMore = await this.chore().catch(() => false);
      for (const resolve of callers) resolve();
    }
    this.running = undefined;
    const restMs = typeof this.everyMs === 'number' ? this.everyMs : this.everyMs();
    if (!this.stopped) this.timer = setTimeout(() => void this.run(), restMs);
  }
}
