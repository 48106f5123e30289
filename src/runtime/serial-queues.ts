import PQueue from 'p-queue';

/** Runs one task at a time for each key. It holds only the keys that have tasks. */
export class SerialQueues<Key> extends Map<Key, PQueue> {
  run<Result>(key: Key, task: () => Promise<Result>): Promise<Result> {
    const queue = this.get(key) ?? new PQueue({ concurrency: 1 }).on('idle', () => this.delete(key));
    this.set(key, queue);
    return queue.add(task);
  }
}
