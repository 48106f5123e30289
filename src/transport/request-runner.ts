import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { groupBy } from '../core/collections.js';
import type { Outcome } from '../core/outcome.js';
import { readReply } from '../whatsapp/reply.js';
import { markWritten } from './journal.js';
import { type EndedRequest, type Progress, type Send, type SendTask, sharedClockMs, type Task } from './protocol.js';
import { type Borrower, type Connection, ProviderConnections } from './provider-connections.js';
import { lostOutcome, type Tickets } from './tickets.js';

/** A timer that is this late was not merely behind other work. */
const FROZEN_MS = 1000;
const HANDSHAKE_MS = 1000;

/** Makes a sender thread's requests, and reports on them once for each turn of its event loop. */
export class RequestRunner {
  private readonly connections = new Map<string, ProviderConnections>();
  private progress: Progress | undefined;
  private readonly finishedTasks: (() => void)[] = [];

  constructor(
    readonly tickets: Tickets,
    private readonly post: (progress: Progress) => void,
  ) {}

  run(task: Task): Promise<void> | undefined {
    if ('sends' in task) return this.send(task);
    if (task.origin) this.connectionsTo(task.origin).spares?.keepWarm();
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
      const patientUntilMs = performance.now() + patienceMsOf(task);
      const requests = task.sends.map((send) => new Request(this, send, task, patientUntilMs, end));
      if (task.isUrgent) for (const request of requests) request.connections.lendUrgently(request);
      else for (const [connections, own] of groupBy(requests, (each) => each.connections)) connections.lendInTurn(own);
    });
  }

  connectionsTo(origin: string): ProviderConnections {
    if (!this.connections.has(origin)) this.connections.set(origin, new ProviderConnections(origin));
    return this.connections.get(origin) as ProviderConnections;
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

/** A wait for a connection counts against the timeout and the lease, so it must leave enough of both. */
function patienceMsOf({ timeoutMs, writeByMs }: SendTask): number {
  return Math.min(timeoutMs / 10, writeByMs - sharedClockMs() - HANDSHAKE_MS);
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

class Request implements Dispatcher.DispatchHandler, Borrower {
  readonly connections: ProviderConnections;
  hasEnded = false;
  private connection: Connection | undefined;
  private isLate = false;
  private status = 0;
  private headers: IncomingHttpHeaders = {};
  private readonly chunks: Buffer[] = [];

  constructor(
    private readonly runner: RequestRunner,
    private readonly send: Send,
    private readonly task: SendTask,
    readonly patientUntilMs: number,
    private readonly end: (ending: EndedRequest) => void,
  ) {
    this.connections = runner.connectionsTo(send.route.origin);
  }

  use(connection: Connection): void {
    const { route, body } = this.send;
    this.connection = connection;
    connection.client.dispatch(
      { method: 'POST', origin: route.origin, path: route.path, headers: route.headers, body },
      this,
    );
  }

  handBack(cause = 'its connection was still to be opened'): void {
    this.giveUp({ kind: 'unsent', error: { code: null, message: cause }, wasHandedBack: true });
  }

  /** undici writes the request right after this, unless it throws. */
  onRequestStart(): void {
    const { ticket, cell } = this.send;
    const { journal, writeByMs } = this.task;
    const progress = this.runner.report();
    if (journal !== undefined) markWritten(journal, cell);
    this.isLate = writeByMs < Infinity && sharedClockMs() >= writeByMs;
    if (this.isLate || !this.runner.tickets.claimWrite(ticket)) throw new Error('the request was withdrawn');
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
    const { send, status, chunks } = this;
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.connections.giveBack(this.connection as Connection);
    const body = (chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)).toString();
    const outcome = readReply(status, body, (name) => this.headers[name]?.toString(), send.to);
    this.end(send.keepReply ? [send.ticket, outcome, { status, body }] : [send.ticket, outcome]);
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error & { code?: string }): void {
    if (this.isLate) this.handBack('this node’s lease had run out');
    else this.abandon(error.message || (error.code ?? 'the connection failed'));
  }

  abandon(cause: string): void {
    if (!this.hasEnded) this.giveUp(lostOutcome(this.runner.tickets, this.send.ticket, cause));
  }

  private giveUp(outcome: Outcome): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.end([this.send.ticket, outcome]);
    if (this.connection) this.connections.discard(this.connection);
  }
}
