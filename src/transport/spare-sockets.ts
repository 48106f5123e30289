import type { Socket } from 'node:net';
import type { buildConnector } from 'undici';
import { IDLE_MS } from './connections.js';

const RENEW_EVERY_MS = IDLE_MS - 1000;
const SPARES = 2;
/** Most replies come within this of the customer's message. */
const WARM_FOR_MS = 15 * 60_000;

/** Connections to one origin that are opened ahead, so that a reply need not wait for TCP and TLS. They carry no request. */
export class SpareSockets {
  private readonly sockets: Socket[] = [];
  private readonly target: buildConnector.Options;
  private warmUntilMs = 0;
  private isRenewing = false;

  constructor(
    origin: string,
    private readonly connect: buildConnector.connector,
  ) {
    const { host, hostname, protocol, port } = new URL(origin);
    this.target = { host, hostname: hostname.replace(/^\[|\]$/g, ''), protocol, port };
  }

  keepWarm(): void {
    this.warmUntilMs = performance.now() + WARM_FOR_MS;
    if (!this.isRenewing) this.renew();
  }

  /** The newest one that the server has neither closed nor written to. */
  take(): Socket | undefined {
    for (let socket = this.sockets.pop(); socket; socket = this.sockets.pop()) {
      if (socket.readyState === 'open' && socket.readableLength === 0) return socket;
      socket.destroy();
    }
    return undefined;
  }

  private renew(): void {
    this.isRenewing = performance.now() < this.warmUntilMs;
    if (!this.isRenewing) return;
    for (let count = 0; count < SPARES; count++) this.connect(this.target, (_, socket) => socket && this.keep(socket));
    setTimeout(() => this.renew(), RENEW_EVERY_MS);
  }

  private keep(socket: Socket): void {
    this.sockets.push(socket);
    setTimeout(() => {
      const index = this.sockets.indexOf(socket);
      if (index >= 0) this.sockets.splice(index, 1)[0]?.destroy();
    }, IDLE_MS);
  }
}
