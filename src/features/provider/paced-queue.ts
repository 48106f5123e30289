import PQueue from 'p-queue';

const PACE = { concurrency: 16, intervalCap: 20, interval: 1000 };

interface Entry {
  done: Promise<void>;
  priority: number;
  hasBegun: boolean;
}

/** Runs a node's look-ups at a bounded pace, higher priorities first, and one at a time for each key. */
export class PacedQueue {
  private readonly queue = new PQueue(PACE);
  private readonly entries = new Map<string, Entry>();
  stopped = false;

  has(key: string): boolean {
    return this.entries.has(key);
  }

  /** Joins the work that has this key, if there is any. It never rejects. */
  join(key: string, priority: number, work: () => Promise<unknown>): Promise<void> {
    if (this.stopped) return Promise.resolve();
    const entry = this.entries.get(key) ?? this.add(key, priority, work);
    if (!entry.hasBegun && priority > entry.priority) {
      entry.priority = priority;
      this.queue.setPriority(key, priority);
    }
    return entry.done;
  }

  /** Like `join`, but work that has begun already does not count. */
  async after(key: string, priority: number, work: () => Promise<unknown>): Promise<void> {
    const entry = this.entries.get(key);
    if (entry?.hasBegun) await entry.done;
    return this.join(key, priority, work);
  }

  stop(): void {
    this.stopped = true;
    this.queue.clear();
  }

  private add(key: string, priority: number, work: () => Promise<unknown>): Entry {
    const entry = { done: Promise.resolve(), priority, hasBegun: false };
    const begin = (): Promise<unknown> => {
      entry.hasBegun = true;
      return work();
    };
    const end = (): void => void this.entries.delete(key);
    this.entries.set(key, entry);
    entry.done = this.queue.add(begin, { id: key, priority }).then(end, end);
    return entry;
  }
}
