import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, RecoveringChannelModel } from 'amqplib';
import type { QueueStatus } from '../../monitor/schemas/status.js';
import type { Context } from '../../runtime/context.js';
import { Inbox, type Queue } from './inbox.js';

const COUNT_EVERY_MS = 1000;
const REOPEN_MS = 1000;

/** Consumes one queue on a channel of its own, and opens another whenever it loses that. */
export class Consumer {
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;
  private inbox: Inbox | undefined;
  private ready: number | null = null;
  private lastTrouble: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly broker: RecoveringChannelModel,
    private readonly queue: Queue,
    private readonly prefetch: number,
  ) {
    this.running = this.run();
  }

  status(): QueueStatus {
    const { queue, ready, inbox } = this;
    return { ...queue, connected: ready !== null, ready, unacknowledged: inbox?.size ?? 0 };
  }

  /** Acknowledges what has been stored, and closes the channel. */
  async stop(): Promise<void> {
    this.stopping.abort();
    // Without an inbox it may be waiting for the broker, which ends when the connection is closed.
    if (!this.inbox) return;
    await this.inbox.close();
    await this.running;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      try {
        // Waits for as long as the broker is down.
        await this.consume(await this.broker.createChannel());
      } catch (error) {
        if (!signal.aborted) this.complain((error as Error).message);
      }
      await pause(REOPEN_MS, signal);
    }
  }

  /** Throws the reason why it ended. */
  private async consume(channel: Channel): Promise<void> {
    const { name } = this.queue;
    const inbox = new Inbox(this.context, this.queue, channel);
    this.inbox = inbox;
    channel.on('error', (error) => inbox.close(error));
    channel.on('close', () => inbox.close(new Error('the channel was closed')));
    try {
      this.stopping.signal.throwIfAborted();
      await channel.prefetch(this.prefetch);
      await channel.consume(name, (delivery) =>
        delivery ? inbox.add(delivery) : inbox.close(new Error('the broker cancelled the consumer')),
      );
      this.lastTrouble = undefined;
      this.context.log.info({ queue: name }, 'a queue is being consumed');
      while (!inbox.closed.aborted) {
        this.ready = (await channel.checkQueue(name)).messageCount;
        await pause(COUNT_EVERY_MS, inbox.closed);
      }
      throw inbox.closed.reason;
    } finally {
      this.ready = null;
      await inbox.close();
      await channel.close().catch(() => {});
      this.inbox = undefined;
    }
  }

  private complain(cause: string): void {
    if (cause !== this.lastTrouble)
      this.context.log.warn({ queue: this.queue.name, cause }, 'a queue cannot be consumed, and will be tried again');
    this.lastTrouble = cause;
  }
}

function pause(delayMs: number, signal: AbortSignal): Promise<void> {
  return sleep(delayMs, undefined, { signal }).catch(() => {});
}
