const RETRY_MS = 250;

/** The dispatcher's writes that must not be lost. Each is repeated until the store takes it. */
export class PersistentWrites {
  underWay = 0;
  /** Those that have failed at least once. Nothing is chosen while there is one. */
  failing = 0;

  constructor(
    /** From then on a write is given up, and the next start marks its attempts `unknown`. */
    private readonly isStopping: () => boolean,
    private readonly ended: (hadFailed: boolean) => void,
  ) {}

  async make(write: () => Promise<unknown>, { storeHasFailed = false } = {}): Promise<void> {
    const attempt = (): Promise<boolean> =>
      write().then(
        () => true,
        () => false,
      );
    this.underWay += 1;
    const hadFailed = storeHasFailed || !(await attempt());
    if (hadFailed) {
      this.failing += 1;
      do await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      while (!(await attempt()) && !this.isStopping());
      this.failing -= 1;
    }
    this.underWay -= 1;
    this.ended(hadFailed);
  }

  /** After a read that failed: counts as failing for one round. */
  backOff(): Promise<void> {
    return this.make(async () => {}, { storeHasFailed: true });
  }
}
