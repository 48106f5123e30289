import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { readReply } from '../whatsapp/reply.js';
import { ProviderConnections } from './connections.js';
import { markWritten } from './journal.js';
import { type EndedRequest, type Progress, type Send, type SendTask, sharedClockMs, type Task } from './protocol.js';
import { lostOutcome, type Tickets } from './tickets.js';

/** A timer that is this late was not merely behind other work. */
const FROZEN_MS = 1000;

/** Makes a sender thread's requests, and reports on them once for each turn of its event loop. */
export class RequestRunner {
  readonly connections = new ProviderConnections();
  private progress: Progress | undefined;
  private readonly finishedTasks: (() => void)[] = [];

  constructor(
    readonly tickets: Tickets,
    private readonly post: (progress: Progress) => void,
  ) {}

  run(task: Task): Promise<void> | undefined {
    if ('sends' in task) return this.send(task);
    if (task.origin) this.connections.keepWarm(task.origin);
    return undefined;
  }

  private send(task: SendTask): Promise<void> {
    return new Promise((resolve) => {
      let open = task.sends.length;
      const cancelTimeout = afterTimeout(task.timeoutMs, () => {
        for (const request of requests) request.abandon(`no answer within ${task.timeoutMs} ms`);
      });
      const end = (ending: EndedRequest): void => {
        this.report().ended.push(ending);
        if (--open > 0) return;
        cancelTimeout();
        this.finishedTasks.push(resolve);
      };
      const requests = task.sends.map((send) => new Request(this, send, task, end));
      for (const request of requests) request.start();
    });
  }

  report(): Progress {
    if (!this.progress) {
      this.progress = { written: [], ended: [] };
      setImmediate(() => {
        this.post(this.progress as Progress);
        this.progress = undefined;
        // Only now, so that a thread which dies with unreported outcomes still has their task open.
        for (const resolve of this.finishedTasks.splice(0)) resolve();
      });
    }
    return this.progress;
  }
}

/** Calls back only once the answers that have arrived have been read. Returns the function that cancels it. */
function afterTimeout(timeoutMs: number, expire: () => void): () => void {
  let dueAtMs = performance.now() + timeoutMs;
  const timer = setTimeout(() => {
    // The process was frozen, and its requests had no time. Some may not even have been written.
    if (performance.now() - dueAtMs > FROZEN_MS) {
      dueAtMs = performance.now() + timeoutMs;
      timer.refresh();
    } else setImmediate(expire);
  }, timeoutMs);
  return () => clearTimeout(timer);
}

class Request implements Dispatcher.DispatchHandler {
  private client: Dispatcher | undefined;
  private status = 0;
  private headers: IncomingHttpHeaders = {};
  private readonly chunks: Buffer[] = [];

  constructor(
    private readonly runner: RequestRunner,
    private readonly send: Send,
    private readonly task: SendTask,
    private readonly end: (ending: EndedRequest) => void,
  ) {}

  start(): void {
    const { route, body } = this.send;
    this.client = this.runner.connections.take(route.origin);
    this.client.dispatch(
      { method: 'POST', origin: route.origin, path: route.path, headers: route.headers, body },
      this,
    );
  }

  /** undici writes the request right after this, unless it throws. */
  onRequestStart(): void {
    const { ticket, cell } = this.send;
    const { journal, writeByMs } = this.task;
    const progress = this.runner.report();
    if (journal !== undefined) markWritten(journal, cell);
    const isLate = writeByMs < Infinity && sharedClockMs() >= writeByMs;
    if (isLate || !this.runner.tickets.claimWrite(ticket)) throw new Error('the request was withdrawn');
    progress.written.push(ticket);
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: IncomingHttpHeaders): void {
    this.status = status;
    this.headers = headers;
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    this.chunks.push(chunk);
  }

  onResponseEnd(): void {
    const { client, send, status, chunks } = this;
    if (!client) return;
    this.client = undefined;
    this.runner.connections.putBack(send.route.origin, client);
    const body = (chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)).toString();
    const outcome = readReply(status, body, (name) => this.headers[name]?.toString(), send.to);
    this.end(send.keepReply ? [send.ticket, outcome, { status, body }] : [send.ticket, outcome]);
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error & { code?: string }): void {
    this.abandon(error.message || (error.code ?? 'the connection failed'));
  }

  abandon(cause: string): void {
    const { client, send } = this;
    if (!client) return;
    this.client = undefined;
    this.end([send.ticket, lostOutcome(this.runner.tickets, send.ticket, cause)]);
    void client.destroy();
  }
}
