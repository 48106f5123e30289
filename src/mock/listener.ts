import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';
import type { MockOptions } from './options.js';

// Longer than any client's, so that the server never closes an idle socket under a write.
const KEEP_ALIVE_MS = 120_000;
// A sender opens a connection for each of its slots at once.
const BACKLOG = 4096;

/** An HTTP server that can close, and open again on the same port. */
export class Listener {
  origin = '';
  readonly #server: Server;
  readonly #sockets = new Set<Socket>();
  readonly #scheme: string;
  readonly #host: string;
  #port: number;

  constructor({ host = '127.0.0.1', port = 0, tls }: MockOptions, onRequest: RequestListener) {
    this.#scheme = tls ? 'https' : 'http';
    this.#host = host;
    this.#port = port;
    this.#server = tls ? createSecureServer(tls, onRequest) : createServer(onRequest);
    this.#server.keepAliveTimeout = KEEP_ALIVE_MS;
    // closeAllConnections() would miss a socket that is still in its TLS handshake.
    this.#server.on('connection', (socket: Socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
    });
  }

  async open(): Promise<void> {
    if (this.#server.listening) return;
    await once(this.#server.listen({ host: this.#host, port: this.#port, backlog: BACKLOG }), 'listening');
    this.#port = (this.#server.address() as AddressInfo).port;
    this.origin = `${this.#scheme}://${isIPv6(this.#host) ? `[${this.#host}]` : this.#host}:${this.#port}`;
  }

  async close(): Promise<void> {
    if (!this.#server.listening) return;
    const closed = once(this.#server.close(), 'close');
    for (const socket of this.#sockets) socket.destroy();
    await closed;
  }
}
