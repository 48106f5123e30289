import { buildConnector, Client, type Dispatcher } from 'undici';
import { pushTo } from '../core/collections.js';
import { hasProxy, proxyAgent } from './proxy.js';
import { IDLE_MS, SpareSockets } from './spare-sockets.js';

const CONNECT_TIMEOUT_MS = 10_000;

const OPTIONS: Client.Options = {
  keepAliveTimeout: IDLE_MS,
  keepAliveMaxTimeout: 30_000,
  // The caller times the whole request, since undici's own timers are coarse.
  headersTimeout: 0,
  bodyTimeout: 0,
  maxResponseSize: 1024 * 1024,
};

/**
 * A connection for each request in flight. With thousands of them, a stack costs less than undici's `Pool`,
 * which searches for a free one, and it gives a reply the connection that was used last.
 */
abstract class ConnectionStack<Connection> {
  private readonly idle = new Map<string, Connection[]>();
  /** Shared, so that TLS sessions are too. */
  protected readonly connect = buildConnector({ timeout: CONNECT_TIMEOUT_MS });

  take(origin: string): Connection {
    return this.idle.get(origin)?.pop() ?? this.open(origin);
  }

  putBack(origin: string, connection: Connection): void {
    pushTo(this.idle, origin, connection);
  }

  protected abstract open(origin: string): Connection;
}

/** Direct, whatever the proxy variables say. */
export class Connections extends ConnectionStack<Client> {
  protected open(origin: string): Client {
    return new Client(origin, { ...OPTIONS, connect: this.connect });
  }
}

/** For sends: through the proxy if there is one, and otherwise on a spare socket if there is one. */
export class ProviderConnections extends ConnectionStack<Dispatcher> {
  private readonly spares = new Map<string, SpareSockets>();
  private readonly hasProxy = hasProxy();

  /** Not behind a proxy, whose tunnels only undici can open. */
  keepWarm(origin: string): void {
    if (this.hasProxy) return;
    if (!this.spares.has(origin)) this.spares.set(origin, new SpareSockets(origin, this.connect));
    this.spares.get(origin)?.keepWarm();
  }

  protected open(origin: string): Dispatcher {
    if (this.hasProxy) return proxyAgent({ ...OPTIONS, connections: 1 });
    const connect: buildConnector.connector = (options, connected) => {
      const spare = this.spares.get(origin)?.take();
      // undici does not go on with its request if it is called back at once.
      if (spare) queueMicrotask(() => connected(null, spare));
      else this.connect(options, connected);
    };
    return new Client(origin, { ...OPTIONS, connect });
  }
}
