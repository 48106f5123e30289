import PQueue from 'p-queue';

/** A queue for each key, which by default runs one task at a time. It holds only the keys that have tasks. */
export class KeyedQueues<Key> extends Map<Key, PQueue> {
  constructor(private readonly concurrency = 1) {
    super();
  }

  /** The task is given its queue. */
  run<Result>(key: Key, task: (queue: PQueue) => Promise<Result>, priority = 0): Promise<Result> {
    const queue = this.get(key) ?? new PQueue({ concurrency: this.concurrency }).on('idle', () => this.delete(key));
    this.set(key, queue);
    return queue.add(() => task(queue), { priority });
  }

  async onIdle(): Promise<void> {
    await Promise.all([...this.values()].map((queue) => queue.onIdle()));
  }
}
