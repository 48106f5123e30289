import { setMaxListeners } from 'node:events';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Draft } from '../../core/draft.js';
import { backoffMs } from '../../core/retry.js';
import type { Context } from '../../runtime/context.js';
import { type Inbox, pause, type Queue } from './broker.js';
import { type Delivery, type DeliveryFault, faultOf, POSSIBLE_DUPLICATE, readDelivery, recordOf } from './delivery.js';

const COUNT_EVERY_MS = 1000;
const LOOK_FOR_ROOM_MS = 200;
const RETRY = { firstMs: 100, maxMs: 1000 };
const WARN_EVERY_MS = 60_000;
/** About a millisecond of parsing. */
const BYTES_PER_STEP = 128 * 1024;

/** Puts one subscription's deliveries into the store. */
export class StoreInbox implements Inbox {
  private readonly closing = new AbortController();
  readonly closed: AbortSignal = this.closing.signal;
  unacknowledged = 0;
  isConnected = false;
  isPaused = false;
  ready: number | null = null;
  private warnAtMs = 0;

  constructor(
    private readonly context: Context,
    private readonly queue: Queue,
    private readonly onRejected: () => void,
  ) {
    // Each call to SQS that is under way listens to it.
    setMaxListeners(0, this.closed);
  }

  close(cause?: Error): void {
    this.closing.abort(cause);
  }

  connected(countReady: () => Promise<number>): void {
    this.isConnected = true;
    this.keepCounting(countReady).catch((error) => this.close(error));
  }

  async room(): Promise<number> {
    // The store logs its own failure.
    const room = await this.context.store.brokers.room(this.queue.tenant).catch(() => undefined);
    this.isPaused = room === 0;
    if (this.isPaused) this.warn('a queue waits until its tenant has room');
    return room ?? 0;
  }

  async untilRoom(): Promise<number> {
    for (; ; await pause(LOOK_FOR_ROOM_MS, this.closed)) {
      const room = await this.room();
      this.closed.throwIfAborted();
      if (room > 0) return room;
    }
  }

  /** Keeps the run while the store is down, since giving it back would count against a delivery limit. */
  async store(run: Delivery[]): Promise<Set<Delivery>> {
    for (let failures = 1; ; failures++) {
      this.closed.throwIfAborted();
      const faults = await this.commit(run).catch(() => undefined);
      if (faults) return new Set(faults.keys());
      this.warn('deliveries wait until they can be stored');
      // A store that failed in mid-call may have taken them.
      for (const delivery of run) delivery.isFirst = false;
      await pause(backoffMs(RETRY, failures, Math.random()), this.closed);
    }
  }

  private async commit(run: Delivery[]): Promise<Map<Delivery, DeliveryFault>> {
    const { drafts, faults } = await this.read(run);
    const results = drafts.size > 0 ? await this.context.store.brokers.take([...drafts.values()]) : [];
    for (const [index, [delivery, draft]] of [...drafts].entries()) {
      const result = results[index];
      const isGuess = delivery.id === undefined && draft.options?.idempotencyKey === delivery.key;
      if (typeof result === 'object') faults.set(delivery, faultOf(result));
      else if (result === 'known' && isGuess) faults.set(delivery, POSSIBLE_DUPLICATE);
    }
    if (faults.size > 0) await this.setAside(run, faults);
    return faults;
  }

  private async read(run: Delivery[]): Promise<{ drafts: Map<Delivery, Draft>; faults: Map<Delivery, DeliveryFault> }> {
    const drafts = new Map<Delivery, Draft>();
    const faults = new Map<Delivery, DeliveryFault>();
    let bytes = 0;
    for (const delivery of run) {
      const read = readDelivery(this.context.settings, this.queue.tenant, delivery);
      if ('cause' in read) faults.set(delivery, read);
      else drafts.set(delivery, read);
      bytes += delivery.body.length;
      if (bytes > BYTES_PER_STEP) bytes = await letOthersRun(0);
    }
    return { drafts, faults };
  }

  private async setAside(run: Delivery[], faults: Map<Delivery, DeliveryFault>): Promise<void> {
    const { store, log } = this.context;
    const { broker, name: queue, tenant } = this.queue;
    const rejections = run.flatMap((delivery) => {
      const fault = faults.get(delivery);
      return fault ? { broker, queue, tenant, ...fault, ...recordOf(delivery, queue) } : [];
    });
    await store.brokers.setAside(rejections);
    for (const { messageId, code, cause } of rejections) {
      log.warn({ broker, queue, messageId, code, cause }, 'a delivery was rejected');
      this.onRejected();
    }
  }

  private async keepCounting(countReady: () => Promise<number>): Promise<void> {
    for (; !this.closed.aborted; await pause(COUNT_EVERY_MS, this.closed)) this.ready = await countReady();
  }

  private warn(message: string): void {
    const { log, clock } = this.context;
    if (clock.elapsedMs() < this.warnAtMs) return;
    this.warnAtMs = clock.elapsedMs() + WARN_EVERY_MS;
    log.warn({ broker: this.queue.broker, queue: this.queue.name }, message);
  }
}
