import { setTimeout as sleep } from 'node:timers/promises';
import type { Channel, ConsumeMessage } from 'amqplib';
import { FairlaneError } from '../../core/refusal.js';
import { backoffMs } from '../../core/retry.js';
import type { RabbitSettings } from '../../core/settings.js';
import { sendInOrder } from '../../features/messages/send.js';
import type { Context } from '../../runtime/context.js';
import { arrivalOf } from './delivery.js';

/** A few milliseconds of work. A run this long is a backlog, and the store takes it behind replies and dispatch. */
const LONGEST_RUN = 128;
const RETRY = { firstMs: 100, maxMs: 1000 };
const WARN_EVERY_MS = 60_000;

export type Queue = RabbitSettings['queues'][number];

/** What one channel has delivered and we have not yet settled. It is stored in order, one run to a commit. */
export class Inbox {
  private readonly deliveries: ConsumeMessage[] = [];
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;
  private working: Promise<void> | undefined;
  private warnAtMs = 0;

  constructor(
    private readonly context: Context,
    private readonly queue: Queue,
    private readonly channel: Channel,
  ) {}

  get size(): number {
    return this.deliveries.length;
  }

  add(delivery: ConsumeMessage): void {
    this.deliveries.push(delivery);
    this.working ??= this.work();
  }

  /** Finishes the commit in progress. The broker delivers the rest again. */
  async close(cause?: Error): Promise<void> {
    this.closing.abort(cause);
    await this.working;
  }

  private async work(): Promise<void> {
    try {
      // Lets in the deliveries that came in the same read.
      await Promise.resolve();
      while (this.deliveries.length > 0) await this.store(this.deliveries.slice(0, LONGEST_RUN));
    } catch (error) {
      // The inbox or its channel has closed. What was stored and not acknowledged will be known by its key.
      this.closing.abort(error);
    }
    this.working = undefined;
  }

  /** A run is stored whole or not at all, so one that is refused is halved until the cause stands alone. */
  private async store(run: ConsumeMessage[], failures = 0): Promise<void> {
    this.closed.throwIfAborted();
    const last = run.at(-1) as ConsumeMessage;
    const refusal = await this.submit(run);
    if (!refusal) this.channel.ack(last, true);
    else if (run.length > 1) {
      await this.store(run.slice(0, run.length >> 1));
      return this.store(run.slice(run.length >> 1));
    } else if (refusal.retryable) {
      await this.holdBack(refusal, failures + 1);
      return this.store(run, failures + 1);
    } else this.reject(last, refusal);
    this.deliveries.splice(0, run.length);
  }

  private async submit(run: ConsumeMessage[]): Promise<FairlaneError | undefined> {
    const { name, tenant } = this.queue;
    try {
      const arrivals = run.map((delivery) => arrivalOf(delivery, name));
      await sendInOrder(this.context, { tenant }, arrivals);
      return undefined;
    } catch (error) {
      if (!(error instanceof FairlaneError))
        return new FairlaneError('invalid_request', `fairlane could not read it (${(error as Error).name}).`);
      // A store that failed in mid-call may have taken them.
      if (error.code === 'unavailable') for (const { fields } of run) fields.redelivered = true;
      return error;
    }
  }

  /** Kept in hand, since giving it back would bring it straight here again. `prefetch` stops the broker meanwhile. */
  private async holdBack({ code, message }: FairlaneError, failures: number): Promise<void> {
    const { log, clock } = this.context;
    if (clock.elapsedMs() >= this.warnAtMs) {
      this.warnAtMs = clock.elapsedMs() + WARN_EVERY_MS;
      log.warn({ queue: this.queue.name, code, cause: message }, 'deliveries wait until they can be stored');
    }
    await sleep(backoffMs(RETRY, failures, Math.random()), undefined, { signal: this.closed });
  }

  private reject(delivery: ConsumeMessage, { code, message }: FairlaneError): void {
    const { messageId } = delivery.properties;
    this.context.log.warn({ queue: this.queue.name, messageId, code, cause: message }, 'a delivery was rejected');
    this.channel.reject(delivery, false);
  }
}
