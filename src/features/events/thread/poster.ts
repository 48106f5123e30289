import type { Client, Dispatcher } from 'undici';
import { inBatches } from '../../../core/batches.js';
import { Connections } from '../../../transport/connections.js';
import type { Rendered } from '../queries/rendered.js';
import type { SignedEndpoint, SignedRequest } from './endpoint.js';

const TIMEOUT_MS = 10_000;
const SWEEP_EVERY_MS = 250;
const OVERLOAD_STATUSES = new Set([408, 429, 502, 503, 504]);

export interface PostFailure {
  cause: string;
  /** Whether fewer requests at a time may help. */
  isOverload: boolean;
}

type Ended = (failure: PostFailure | undefined, tookMs: number) => void;

interface Order {
  endpoint: SignedEndpoint;
  events: Rendered[];
  ended: Ended;
}

/** Posts each request on a connection of its own. One timer serves all their time limits. */
export class Poster {
  readonly connections = new Connections();
  /** Oldest first. */
  readonly open = new Set<Post>();
  private sweeping: NodeJS.Timeout | undefined;

  /** Those of one turn of the event loop are signed in a row, which takes half the time that it does between reads. */
  readonly post = inBatches<Order>(setImmediate, (orders) => {
    const requests = orders.map(({ endpoint, events }) => endpoint.requestFor(events));
    for (const [index, { ended }] of orders.entries()) this.start(requests[index] as SignedRequest, ended);
  });

  abandonAll(cause: string): void {
    for (const post of this.open) post.abandon(cause);
  }

  private start({ origin, path, headers, body }: SignedRequest, ended: Ended): void {
    const client = this.connections.take(origin);
    const post = new Post(this, origin, client, ended);
    this.open.add(post);
    this.sweeping ??= setInterval(() => this.sweep(), SWEEP_EVERY_MS);
    client.dispatch({ method: 'POST', path, headers, body }, post);
  }

  private sweep(): void {
    const overdueMs = performance.now() - TIMEOUT_MS;
    for (const post of this.open) {
      if (post.startedAtMs > overdueMs) return;
      post.abandon(`no answer within ${TIMEOUT_MS / 1000} s`);
    }
    clearInterval(this.sweeping);
    this.sweeping = undefined;
  }
}

class Post implements Dispatcher.DispatchHandler {
  readonly startedAtMs = performance.now();
  private status = 0;

  constructor(
    private readonly poster: Poster,
    private readonly origin: string,
    private readonly client: Client,
    private readonly ended: Ended,
  ) {}

  /** undici tells this style of handler from its older one by this method. */
  onRequestStart(): void {}

  onResponseStart(_: Dispatcher.DispatchController, status: number): void {
    if (status >= 200) this.status = status;
  }

  onResponseEnd(): void {
    if (!this.poster.open.delete(this)) return;
    this.poster.connections.putBack(this.origin, this.client);
    this.end('');
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error & { code?: string }): void {
    // Not its message, which may quote the URL.
    this.abandon(error.code ?? error.name);
  }

  abandon(cause: string): void {
    if (!this.poster.open.delete(this)) return;
    void this.client.destroy();
    this.end(cause);
  }

  /** Once there is a status, it decides, whatever became of the body. */
  private end(cause: string): void {
    const { status } = this;
    const tookMs = performance.now() - this.startedAtMs;
    if (status === 0) this.ended({ cause, isOverload: true }, tookMs);
    else if (status < 300) this.ended(undefined, tookMs);
    else this.ended({ cause: `HTTP ${status}`, isOverload: OVERLOAD_STATUSES.has(status) }, tookMs);
  }
}
