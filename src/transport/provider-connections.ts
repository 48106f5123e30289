import { type buildConnector, Client, type Dispatcher } from 'undici';
import { Ring } from '../core/scheduler/ring.js';
import { CLIENT_OPTIONS, IDLE_MS, sharedConnector } from './connections.js';
import { HandshakePace } from './handshake-pace.js';
import { hasProxy, proxyAgent } from './proxy.js';
import { SpareSockets } from './spare-sockets.js';

export interface Connection {
  readonly client: Dispatcher;
  /** Where it waits between requests. */
  readonly stack: Connection[];
  idleSinceMs: number;
}

export interface Borrower {
  readonly patientUntilMs: number;
  /** It has timed out while it waited. */
  readonly hasEnded: boolean;
  use(connection: Connection): void;
  /** No connection came in time. */
  handBack(): void;
}

/** A sender thread's connections to one origin: one for each request in flight. */
export class ProviderConnections {
  /** None behind a proxy, whose tunnels only undici can open. */
  readonly spares: SpareSockets | undefined;
  /** The one that was used last is on top. Bulk takes neither the urgent lanes' connections nor their spare sockets. */
  private readonly idle = { urgent: [] as Connection[], bulk: [] as Connection[] };
  private readonly waiting = new Ring<Borrower>();
  private readonly connect = sharedConnector();
  private readonly pace: HandshakePace | undefined;
  private inUse = 0;

  constructor(private readonly origin: string) {
    this.spares = hasProxy() ? undefined : new SpareSockets(origin, this.connect);
    const [inUse, serve] = [() => this.inUse, () => this.serve()];
    this.pace = origin.startsWith('https:') ? new HandshakePace(inUse, serve) : undefined;
  }

  lendUrgently(borrower: Borrower): void {
    const { urgent, bulk } = this.idle;
    const nowMs = performance.now();
    this.lend(borrower, !hasOpenOne(urgent, nowMs) && hasOpenOne(bulk, nowMs) ? bulk : urgent);
  }

  /** Each gets the next connection that comes free or may be opened, in order. */
  lendInTurn(borrowers: Borrower[]): void {
    for (const borrower of borrowers) this.waiting.add(borrower);
    this.serve();
  }

  giveBack(connection: Connection): void {
    this.inUse -= 1;
    connection.idleSinceMs = performance.now();
    connection.stack.push(connection);
    if (this.waiting.size > 0) this.serve();
  }

  discard({ client }: Connection): void {
    this.inUse -= 1;
    void client.destroy();
  }

  private serve(): void {
    const { waiting, pace, idle } = this;
    const nowMs = performance.now();
    for (let next = waiting.first(); next; next = waiting.first()) {
      if (next.hasEnded) {
        waiting.take();
        continue;
      }
      const mayGo = !pace || hasOpenOne(idle.bulk, nowMs) || pace.allowsOne();
      if (!mayGo && nowMs < next.patientUntilMs) return;
      waiting.take();
      if (mayGo) this.lend(next, idle.bulk);
      else next.handBack();
    }
  }

  private lend(borrower: Borrower, stack: Connection[]): void {
    this.inUse += 1;
    borrower.use(stack.pop() ?? { client: this.open(stack === this.idle.urgent), stack, idleSinceMs: 0 });
  }

  private open(isUrgent: boolean): Dispatcher {
    const { spares } = this;
    if (!spares) return proxyAgent({ ...CLIENT_OPTIONS, connections: 1 });
    const connect: buildConnector.connector = (options, connected) => {
      const spare = isUrgent && spares.take();
      // undici does not go on with its request if it is called back at once.
      if (spare) queueMicrotask(() => connected(null, spare));
      else this.connect(options, connected);
    };
    return new Client(this.origin, { ...CLIENT_OPTIONS, connect });
  }
}

/** One that has been idle for longer must connect again. */
function hasOpenOne(stack: Connection[], nowMs: number): boolean {
  return (stack.at(-1)?.idleSinceMs ?? -Infinity) > nowMs - IDLE_MS;
}
