import type { IncomingHttpHeaders } from 'node:http';
import type { Client, Dispatcher } from 'undici';
import { readReply } from '../whatsapp/reply.js';
import { Connections } from './connections.js';
import { type Ending, type Progress, type Send, sharedClockMs, type Task } from './protocol.js';
import { lostOutcome, type Tickets } from './tickets.js';

/** Makes a sender thread's requests, and reports on them once for each turn of its event loop. */
export class RequestRunner {
  readonly connections = new Connections();
  private progress: Progress | undefined;
  private readonly finishedTasks: (() => void)[] = [];

  constructor(
    readonly tickets: Tickets,
    private readonly post: (progress: Progress) => void,
  ) {}

  run(task: Task): Promise<void> {
    // The pool sends an empty task to learn that the thread is up.
    if (task.sends.length === 0) return Promise.resolve();
    return new Promise((resolve) => {
      let open = task.sends.length;
      const timer = setTimeout(() => {
        for (const request of requests) request.abandon(`no answer within ${task.timeoutMs} ms`);
      }, task.timeoutMs);
      const end = (ending: Ending): void => {
        this.report().ended.push(ending);
        if (--open > 0) return;
        clearTimeout(timer);
        this.finishedTasks.push(resolve);
      };
      const requests = task.sends.map((send) => new Request(this, send, task.writeByMs, end));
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

class Request implements Dispatcher.DispatchHandler {
  private client: Client | undefined;
  private status = 0;
  private headers: IncomingHttpHeaders = {};
  private readonly chunks: Buffer[] = [];

  constructor(
    private readonly runner: RequestRunner,
    private readonly send: Send,
    private readonly writeByMs: number,
    private readonly end: (ending: Ending) => void,
  ) {}

  start(): void {
    const { route, body } = this.send;
    this.client = this.runner.connections.take(route.origin);
    this.client.dispatch({ method: 'POST', path: route.path, headers: route.headers, body }, this);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    const inTime = this.writeByMs === Infinity || sharedClockMs() < this.writeByMs;
    if (inTime && this.runner.tickets.claimWrite(this.send.ticket)) this.runner.report().written.push(this.send.ticket);
    else controller.abort(new Error('the request was withdrawn'));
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
