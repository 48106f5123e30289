import type { QueueStatus } from '../../monitor/schemas/status.js';
import type { Context } from '../../runtime/context.js';
import { pause, type Queue } from './broker.js';
import { StoreInbox } from './inbox.js';

const REOPEN_MS = 1000;

/** Keeps one queue subscribed to, apart from all the others. */
export class Consumer {
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;
  private inbox: StoreInbox | undefined;
  private rejected = 0;
  private lastTrouble: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly queue: Queue,
  ) {
    this.running = this.run();
  }

  status(): QueueStatus {
    const { broker, name, tenant } = this.queue;
    const live = this.inbox?.closed.aborted ? undefined : this.inbox;
    const { ready = null, unacknowledged = 0, isPaused: paused = false } = live ?? {};
    return { broker, name, tenant, connected: ready !== null, paused, ready, unacknowledged, rejected: this.rejected };
  }

  /** Acknowledges what has been stored. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.inbox?.close();
    // Otherwise it holds nothing, and may be waiting for the broker until the connection is closed.
    if (this.inbox?.isConnected) await this.running;
  }

  private async run(): Promise<void> {
    for (const { signal } = this.stopping; !signal.aborted; await pause(REOPEN_MS, signal)) {
      const inbox = new StoreInbox(this.context, this.queue, () => this.rejected++);
      this.inbox = inbox;
      await this.queue.consume(inbox).catch((error) => inbox.close(error));
      if (inbox.ready !== null) this.lastTrouble = undefined;
      if (!signal.aborted) this.complain(inbox.closed.reason);
    }
  }

  private complain({ message, code }: NodeJS.ErrnoException): void {
    const { broker, name: queue } = this.queue;
    // A refused connection to a name with several addresses has no message.
    const cause = message || code;
    if (cause !== this.lastTrouble)
      this.context.log.warn({ broker, queue, cause }, 'a queue cannot be consumed, and will be tried again');
    this.lastTrouble = cause;
  }
}
