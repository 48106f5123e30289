import { Worker } from 'node:worker_threads';
import { inBatches } from '../../core/batches.js';
import { type FeedKey, type Target, targetOf, tenantDestination, tenantOf } from '../../core/events.js';
import type { SettingsChange } from '../../core/settings-change.js';
import type { Context } from '../../runtime/context.js';
import { Repeater } from '../../runtime/repeater.js';
import { WakeTimer } from '../../runtime/wake-timer.js';
import type { Notice } from '../../store/notices.js';
import { THREAD_OPTIONS, workerFile } from '../../transport/worker-file.js';
import type { Subscribers } from './queries/log.js';
import { Readers } from './readers.js';
import type { FromThread, ToThread } from './thread/protocol.js';

/** Notices between nodes can be lost, and a node can die. */
const REVIEW_EVERY_MS = 5000;
/** How long changes to bulk messages gather before they are logged and posted. */
const STAGED_FOR_MS = 200;

/**
 * Delivers events to tenants, and webhooks to whoever they are forwarded to: at least once, in no promised order.
 * The posting is done by a thread, which starts when there is a URL.
 */
export class EventDelivery {
  readonly readers = new Readers();
  private readonly review = new Repeater(REVIEW_EVERY_MS, () => this.reviewPage());
  private reviewedTo = '';
  private readonly logging = new Repeater(REVIEW_EVERY_MS, () => this.context.store.events.logStaged());
  private readonly logTimer = new WakeTimer(() => void this.logStaged());
  private thread: Worker | undefined;
  private tell = (_message: ToThread): void => {};
  /** What the thread has been told of each destination. Forwards are apart, since any change may concern them. */
  private readonly told = { tenants: new Map<string, string>(), forwards: new Map<string, string>() };
  private listeners: Subscribers['listeners'] = { message: false, event: false };
  private state: 'new' | 'running' | 'stopped' = 'new';

  constructor(private readonly context: Context) {}

  start(): void {
    this.state = 'running';
    const { tenants, apps, numbers } = this.context.settings;
    // Now, or the first customer's message would wait for it to load.
    const forwards = [...apps.values(), ...numbers.values()].some(({ forward }) => forward?.length);
    if (forwards || [...tenants.values()].some(({ events }) => events)) this.startThread();
    void this.review.run();
    void this.logStaged();
  }

  configure({ tenants }: SettingsChange): void {
    if (this.state !== 'running') return;
    const known = [...tenants.keys()].map(tenantDestination).filter((each) => this.told.tenants.has(each));
    for (const destination of [...known, ...this.told.forwards.keys()]) this.tellTarget(destination);
    if (![...tenants.values()].some((tenant) => tenant?.events)) return;
    this.startThread();
    void this.review.run();
  }

  hear(notice: Notice): void {
    if (notice.kind === 'feed') {
      this.readers.wake(notice.destination);
      if (notice.isPosted) this.wake(notice);
    } else if (notice.kind === 'offer') this.tell(notice);
    else if (notice.kind === 'changesStaged') this.logSoon();
    else if (notice.kind === 'eventsErased') this.tell({ kind: 'reread' });
    else if (notice.kind === 'nodes' && this.state === 'running') {
      // The connection may have come back to a server that lacks the last commits.
      this.tell({ kind: 'reread' });
      void this.review.run();
    } else if (notice.kind === 'restarted') this.listen(this.listeners);
  }

  /** Reporting every change has a cost, so the store does it only while the host listens. */
  listen(listeners: Subscribers['listeners']): void {
    this.listeners = listeners;
    this.context.store.events.listen(listeners).catch(() => {});
  }

  /** Also before the log is read. If it fails, the reader finds the rest next time. */
  logStaged(): Promise<void> {
    return this.logging.run();
  }

  async stop(): Promise<void> {
    this.state = 'stopped';
    this.logTimer.stop();
    await Promise.all([this.review.stop(), this.logging.stop()]);
    const { thread } = this;
    if (!thread) return;
    this.tell({ kind: 'stop' });
    await new Promise((resolve) => thread.once('exit', resolve));
  }

  private logSoon(): void {
    const nowMs = this.context.clock.elapsedMs();
    if (this.state === 'running') this.logTimer.wakeAt(nowMs + STAGED_FOR_MS, nowMs);
  }

  private async reviewPage(): Promise<boolean> {
    const { due, next = '' } = await this.context.store.events.review(this.reviewedTo);
    for (const feed of due) this.wake(feed);
    this.reviewedTo = next;
    return next !== '';
  }

  private wake({ destination, lane, total }: FeedKey & { total?: number }): void {
    if (this.state !== 'running') return;
    if (!this.toldOf(destination).has(destination) && !this.tellTarget(destination)) return;
    this.tell({ kind: 'wake', feed: { destination, lane }, total });
  }

  private toldOf(destination: string): Map<string, string> {
    return this.told[tenantOf(destination) === undefined ? 'forwards' : 'tenants'];
  }

  private tellTarget(destination: string): Target | undefined {
    const told = this.toldOf(destination);
    const target = targetOf(this.context.settings, destination);
    const json = target && JSON.stringify(target);
    if (json === told.get(destination)) return target;
    if (json) told.set(destination, json);
    else told.delete(destination);
    this.startThread();
    this.tell({ kind: 'target', destination, target });
    return target;
  }

  /** One that dies loses nothing: the next starts from what the store has recorded. */
  private startThread(): void {
    if (this.thread) return;
    const thread = new Worker(workerFile('events'), { ...THREAD_OPTIONS, name: 'events' });
    const tell = inBatches<ToThread>(queueMicrotask, (messages) => thread.postMessage(messages));
    this.thread = thread;
    this.tell = tell;
    thread.on('message', (messages: FromThread[]) => {
      for (const message of messages) {
        if (message.kind === 'stopped') return void thread.terminate();
        const { id, name, input } = message;
        this.context.store.feeds[name](input as never).then(
          (output) => tell({ kind: 'answer', id, output }),
          () => tell({ kind: 'answer', id, hasFailed: true }),
        );
      }
    });
    thread.on('error', ({ message: cause }: Error) => this.context.log.error({ cause }, 'the events thread died'));
    thread.on('exit', () => {
      this.thread = undefined;
      for (const told of Object.values(this.told)) told.clear();
    });
  }
}
