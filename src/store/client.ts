import { EventEmitter } from 'node:events';
import { inBatches } from '../core/batches.js';
import { ChurnMap } from '../core/churn-map.js';
import { FairlaneError } from '../core/refusal.js';
import type { Notice, QueueHead } from './notices.js';
import type { ConnectStore, FromStore, StoreIdentity, StorePort, ToStore } from './protocol.js';

const REOPEN_MS = 1000;

interface Pending {
  resolve(output: unknown): void;
  reject(error: FairlaneError): void;
}

/** The main thread's side of the port to the store's thread. */
export class StoreClient<Store> extends EventEmitter<{ queueHeads: [QueueHead[]]; notice: [Notice] }> {
  readonly store = lazily((group) => lazily((name) => (input: unknown) => this.call(group, name, input))) as Store;
  /** Whether other nodes may be using the same store. */
  shared = false;
  healthy = false;
  /** The database has reported damage since it was opened. */
  damaged = false;
  private port: StorePort | undefined;
  private readonly pending = new ChurnMap<number, Pending>();
  /** Set for the rest of a turn of the event loop in which the store has answered. */
  private answered: NodeJS.Immediate | undefined;
  // Node reads a port until it is empty, so calls that follow answers at once could keep the sockets unread.
  private readonly post = inBatches<ToStore[number]>(
    (flush) => (this.answered ? setImmediate(flush) : queueMicrotask(flush)),
    (items) => this.send(items),
  );
  private lastId = 0;
  private breaks = 0;
  private onClosed: (() => void) | undefined;
  private reopening: Promise<void> | undefined;
  private closing = false;

  constructor(
    private readonly connect: ConnectStore,
    private readonly identity: StoreIdentity,
    private readonly nowMs: () => number,
  ) {
    super();
    this.setMaxListeners(0);
  }

  open(): Promise<void> {
    return new Promise((resolve, reject) => {
      const port = this.connect(
        this.identity,
        (message) => {
          if (message.kind !== 'opened') return this.receive(message);
          if (message.refusal) return void port.end().then(() => reject(FairlaneError.from(message.refusal)));
          Object.assign(this, { port, shared: message.shared, healthy: true, breaks: 0 });
          resolve();
        },
        (error) => (this.port === port ? this.lose(error) : reject(error)),
      );
    });
  }

  /** Finishes the calls that were made, then ends the store's thread. */
  async close(): Promise<void> {
    this.closing = true;
    await this.reopening;
    const { port } = this;
    if (!port) return;
    await new Promise<void>((resolve) => {
      this.onClosed = resolve;
      this.post('close');
    });
    this.port = undefined;
    await port.end();
  }

  private call(group: string, name: string, input: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closing) throw new FairlaneError('unavailable', 'fairlane has stopped.');
      if (!this.port) throw new FairlaneError('unavailable', 'The store is being reopened. Try again.');
      const id = ++this.lastId;
      this.post([id, group, name, input, this.nowMs(), this.breaks]);
      this.pending.set(id, { resolve, reject });
    });
  }

  /** An input that cannot be copied to the store's thread, such as a host's Proxy, refuses its own call and no other. */
  private send(items: ToStore): void {
    try {
      this.port?.send(items);
    } catch {
      if (items.length > 1) for (const item of items) this.send([item]);
      else if (typeof items[0] === 'object') {
        const [id] = items[0];
        this.pending
          .get(id)
          ?.reject(new FairlaneError('invalid_request', 'The input is not plain data. Use plain objects.'));
        this.pending.delete(id);
      }
    }
  }

  private receive(message: Exclude<FromStore, { kind: 'opened' }>): void {
    if (message.kind === 'closed') this.onClosed?.();
    else if (message.kind === 'upgrading')
      this.emit('notice', { kind: 'log', level: 'info', message: 'upgrading the store', fields: message.progress });
    else if (message.kind === 'queueHeads') {
      this.emit('queueHeads', message.queueHeads);
      if (message.awaitsDecision) this.post('decided');
    } else {
      this.answered ??= setImmediate(() => {
        this.answered = undefined;
      });
      this.breaks = message.breaks;
      this.healthy = message.healthy;
      this.damaged ||= message.damaged;
      for (const [id, output, refusal] of message.answers) {
        if (refusal) this.pending.get(id)?.reject(FairlaneError.from(refusal));
        else this.pending.get(id)?.resolve(output);
        this.pending.delete(id);
      }
      for (const notice of message.notices) this.emit('notice', notice);
    }
  }

  private lose(error: Error): void {
    this.port = undefined;
    this.healthy = false;
    const message =
      'The store failed in mid-call, so the call may have taken effect. Repeat it with the same idempotency key.';
    for (const { reject } of this.pending.values()) reject(new FairlaneError('unavailable', message));
    this.pending.clear();
    this.emit('notice', { kind: 'log', level: 'error', message: 'the store died', fields: { cause: error.message } });
    this.onClosed?.();
    this.reopening = this.reopen();
  }

  private async reopen(): Promise<void> {
    while (!this.closing) {
      try {
        await this.open();
        return void this.emit('notice', { kind: 'restarted' });
      } catch {
        await new Promise((resolve) => setTimeout(resolve, REOPEN_MS));
      }
    }
  }
}

/** An object whose properties are made on first use, so that this thread need not load the store's code for their names. */
function lazily(make: (name: string) => unknown): unknown {
  return new Proxy({} as Record<string, unknown>, {
    get(made, name: string) {
      made[name] ??= make(name);
      return made[name];
    },
  });
}
