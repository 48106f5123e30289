import { createSecureContext } from 'node:tls';
import { buildConnector, Client } from 'undici';
import { pushTo } from '../core/collections.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** We must close an idle connection before the server does: a close that races a write looks like a lost reply. */
export const IDLE_MS = 4000;

export const CLIENT_OPTIONS: Client.Options = {
  keepAliveTimeout: IDLE_MS,
  keepAliveMaxTimeout: 30_000,
  // The caller times the whole request, since undici's own timers are coarse.
  headersTimeout: 0,
  bodyTimeout: 0,
  maxResponseSize: 1024 * 1024,
};

/** Its connections share their TLS context and sessions. */
export function sharedConnector(): buildConnector.connector {
  return buildConnector({ timeout: CONNECT_TIMEOUT_MS, secureContext: createSecureContext() });
}

/**
 * A connection for each request in flight, direct whatever the proxy variables say. With thousands of them, a stack
 * costs less than undici's `Pool`, which searches for a free one.
 */
export class Connections {
  private readonly idle = new Map<string, Client[]>();
  private readonly connect = sharedConnector();

  take(origin: string): Client {
    return this.idle.get(origin)?.pop() ?? new Client(origin, { ...CLIENT_OPTIONS, connect: this.connect });
  }

  putBack(origin: string, connection: Client): void {
    pushTo(this.idle, origin, connection);
  }
}
