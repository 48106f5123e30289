import type { EventLoopUtilization } from 'node:perf_hooks';
import type { Worker } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { ChurnMap } from '../core/churn-map.js';
import { type Progress, type Send, type SendTask, sharedClockMs, type Task } from './protocol.js';
import { lostOutcome, Tickets } from './tickets.js';
import type { OpenTransport, OutgoingRequest, SendTerms, Transport, TransportListener } from './transport.js';
import { THREAD_OPTIONS, workerFile } from './worker-file.js';

/** What a dead thread posted last may still be on its way. */
const LAST_REPORT_MS = 100;
const WATCH_EVERY_MS = 1000;
const WARM_EVERY_MS = 5000;
/** A task goes to the first thread that is idle, so on a quiet node the others get none. */
const WARM_THREADS = 2;

export const openPool: OpenTransport = (threads, listener) => new SenderPool(threads, listener);

/** The sender threads. One Piscina task carries all the sends of one scheduler turn. */
class SenderPool<Item extends OutgoingRequest> implements Transport<Item> {
  private readonly tickets = new Tickets();
  private readonly open = new ChurnMap<number, Item>();
  /** When each running task should have timed out. */
  private readonly deadlines = new ChurnMap<SendTask, number>();
  private readonly activity = new WeakMap<Worker, EventLoopUtilization>();
  private readonly warmedAtMs = new Map<string, number>();
  private readonly watchdog = setInterval(() => this.endHungThreads(), WATCH_EVERY_MS);
  private readonly piscina: Piscina<Task, void>;

  constructor(
    private readonly threads: number,
    private readonly listener: TransportListener<Item>,
  ) {
    this.piscina = new Piscina({
      ...THREAD_OPTIONS,
      filename: workerFile('sender'),
      workerData: this.tickets.memory,
      minThreads: threads,
      maxThreads: threads,
      // Slots bound the work. A queue here would undo the scheduler's order.
      concurrentTasksPerWorker: 1_000_000,
      // With atomics, an idle thread blocks, and its sockets and timers with it.
      atomics: 'disabled',
      recordTiming: false,
    });
    this.piscina.on('message', (progress: Progress) => this.receive(progress));
    this.piscina.on('error', (error: Error) => listener.crashed(error.message));
  }

  async ready(): Promise<void> {
    await Promise.all(Array.from({ length: this.threads }, () => this.piscina.run({})));
  }

  keepWarm(origin: string): void {
    const nowMs = performance.now();
    if (nowMs - (this.warmedAtMs.get(origin) ?? -Infinity) < WARM_EVERY_MS) return;
    this.warmedAtMs.set(origin, nowMs);
    for (let count = Math.min(this.threads, WARM_THREADS); count > 0; count--)
      this.piscina.run({ origin }).catch(() => {});
  }

  send(requests: Item[], { isUrgent, timeoutMs, withinMs, journal }: SendTerms): void {
    const sends = requests.map((request): Send => {
      const ticket = this.tickets.issue();
      this.open.set(ticket, request);
      return {
        ticket,
        route: request.route,
        to: request.to,
        body: request.body,
        keepReply: request.keepReply,
        cell: request.cell,
      };
    });
    const nowMs = sharedClockMs();
    const task = { sends, isUrgent, timeoutMs, writeByMs: nowMs + withinMs, journal };
    this.deadlines.set(task, nowMs + timeoutMs);
    this.piscina.run(task).then(
      () => this.deadlines.delete(task),
      (error: Error) => this.lose(task, error),
    );
  }

  async close(): Promise<void> {
    clearInterval(this.watchdog);
    await this.piscina.destroy();
  }

  private receive({ written, ended }: Progress): void {
    for (const ticket of written) {
      const request = this.open.get(ticket);
      if (request) this.listener.written(request);
    }
    for (const ending of ended) this.end(...ending);
  }

  private end(...[ticket, outcome, reply]: Progress['ended'][number]): void {
    const request = this.open.get(ticket);
    if (!request) return;
    this.open.delete(ticket);
    this.tickets.retire(ticket);
    this.listener.ended(request, outcome, reply);
  }

  private lose(task: SendTask, error: Error): void {
    this.deadlines.delete(task);
    const unanswered = (): Send[] => task.sends.filter(({ ticket }) => this.open.has(ticket));
    if (unanswered().length === 0) return;
    this.listener.crashed(error.message);
    setTimeout(() => {
      for (const { ticket } of unanswered())
        this.end(ticket, lostOutcome(this.tickets, ticket, 'the sender thread died'));
    }, LAST_REPORT_MS);
  }

  /** A thread times its own requests out. One that is overdue, and has not once been idle since, is stuck. */
  private endHungThreads(): void {
    const [oldestMs = Infinity] = this.deadlines.values();
    for (const thread of this.piscina.threads) {
      const before = this.activity.get(thread);
      if (oldestMs > sharedClockMs()) this.activity.delete(thread);
      else if (before && thread.performance.eventLoopUtilization(before).idle === 0) void thread.terminate();
      else this.activity.set(thread, thread.performance.eventLoopUtilization());
    }
  }
}
