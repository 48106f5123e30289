import { Piscina } from 'piscina';
import { THREAD_OPTIONS, workerFile } from '../../transport/worker-file.js';
import type { Webhook } from './queries/take.js';

export interface Split {
  /** A webhook for each item, statuses last. */
  parts: Pick<Webhook, 'body' | 'unread'>[];
  malformed: number;
}

/** Takes a large webhook apart in a thread, which lasts only while such webhooks come. */
export class WebhookSplitter {
  private pool: Piscina<Uint8Array, Split> | undefined;

  split(body: Uint8Array): Promise<Split> {
    const filename = workerFile('webhooks');
    this.pool ??= new Piscina({ ...THREAD_OPTIONS, filename, minThreads: 0, maxThreads: 1, idleTimeout: 60_000 });
    return this.pool.run(body);
  }

  async close(): Promise<void> {
    await this.pool?.close();
  }
}
