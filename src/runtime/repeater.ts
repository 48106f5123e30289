/** Runs a chore now and then, one run at a time. */
export class Repeater {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private again = false;
  private stopped = false;

  /** The chore returns whether it has more to do at once. One that fails is simply run again later. */
  constructor(
    private readonly everyMs: number | (() => number),
    private readonly chore: () => Promise<boolean>,
  ) {}

  /** Resolves when a run that began after this call has ended. */
  run(): Promise<void> {
    this.again = true;
    if (!this.stopped) this.running ??= this.loop();
    return this.running ?? Promise.resolve();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async loop(): Promise<void> {
    clearTimeout(this.timer);
    while (this.again && !this.stopped) {
      this.again = false;
      if (await this.chore().catch(() => false)) this.again = true;
    }
    this.running = undefined;
    const restMs = typeof this.everyMs === 'number' ? this.everyMs : this.everyMs();
    if (!this.stopped) this.timer = setTimeout(() => void this.run(), restMs);
  }
}
