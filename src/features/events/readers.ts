import { FairlaneError } from '../../core/refusal.js';

const MAX_READERS = 100;

/** The calls that wait for a tenant's next event. */
export class Readers {
  private readonly waiting = new Map<string, Set<() => void>>();
  private isClosed = false;

  /** Reads until `read` has found something, or the time is up. It reads again whenever the log has grown. */
  async poll(destination: string, waitMs: number, read: () => Promise<boolean>): Promise<void> {
    const readers = this.waiting.get(destination) ?? new Set();
    if (readers.size >= MAX_READERS)
      throw new FairlaneError('queue_full', `This tenant has ${MAX_READERS} reads of events open. One is enough.`);
    let isLate = waitMs === 0;
    let resume = (): void => {};
    const wake = (): void => resume();
    const timer = setTimeout(() => {
      isLate = true;
      wake();
    }, waitMs);
    this.waiting.set(destination, readers.add(wake));
    try {
      for (;;) {
        // Made before the read, so that an event which comes during it is not missed.
        const woken = new Promise<void>((resolve) => {
          resume = resolve;
        });
        if ((await read()) || isLate || this.isClosed) return;
        await woken;
        if (this.isClosed) return;
      }
    } finally {
      clearTimeout(timer);
      readers.delete(wake);
      if (readers.size === 0) this.waiting.delete(destination);
    }
  }

  wake(destination: string): void {
    for (const wake of this.waiting.get(destination) ?? []) wake();
  }

  /** Answers them all now, so that none holds up a stop. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const destination of this.waiting.keys()) this.wake(destination);
  }
}
