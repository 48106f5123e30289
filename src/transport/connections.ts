import { buildConnector, Client } from 'undici';

const CONNECT_TIMEOUT_MS = 10_000;

/**
 * A connection for each request in flight. With thousands of them, a stack costs less than undici's `Pool`,
 * which searches for a free one, and it hands a reply the connection that is warmest.
 */
export class Connections {
  private readonly idle = new Map<string, Client[]>();
  /** Shared, so that TLS sessions are too. */
  private readonly connect = buildConnector({ timeout: CONNECT_TIMEOUT_MS });

  take(origin: string): Client {
    return (
      this.idle.get(origin)?.pop() ??
      new Client(origin, {
        connect: this.connect,
        // We must close an idle connection before the server does: a close that races a write looks like a lost reply.
        keepAliveTimeout: 4000,
        keepAliveMaxTimeout: 30_000,
        // The runner times the whole request, since undici's own timers are coarse.
        headersTimeout: 0,
        bodyTimeout: 0,
        maxResponseSize: 1024 * 1024,
      })
    );
  }

  putBack(origin: string, client: Client): void {
    if (!this.idle.get(origin)?.push(client)) this.idle.set(origin, [client]);
  }
}
