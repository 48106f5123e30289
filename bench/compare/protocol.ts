import type { Load } from '../harness/traffic.js';

// What the comparison asks of a peer's process.

/** The newest version of each that runs on this Node. */
export const PEER_PACKAGES =
  Number.parseInt(process.versions.node, 10) >= 22
    ? {
        pgBoss: { name: 'pg-boss-12', label: 'pg-boss 12' },
        graphileWorker: { name: 'graphile-worker-18', label: 'graphile-worker 0.18' },
      }
    : {
        pgBoss: { name: 'pg-boss', label: 'pg-boss 10' },
        graphileWorker: { name: 'graphile-worker', label: 'graphile-worker 0.17' },
      };

export interface Addresses {
  /** Of Redis or PostgreSQL, or the path of a SQLite file. */
  serverUrl: string;
  baseUrl: string;
}

export type PeerProgram = {
  start(addresses: Addresses, inFlight: number): Promise<void>;
  /** From the first enqueue to the last stored result. */
  sendAll(load: Load): Promise<void>;
};

export type ApplicationProgram = {
  /** Resolves with the URL of a server that takes batches and webhooks at fairlane's paths. */
  serve(addresses: Addresses, inFlight: number, eventsUrl: string): Promise<string>;
};

export interface Limiting {
  limiter: { max: number; duration: number };
  /** Replies get a queue of their own, which the limiter does not see. */
  replyQueue?: boolean;
}

export type PriorityProgram = {
  start(addresses: Addresses, limiting: Limiting, backlog: number): Promise<void>;
  replies(pace: { perSecond: number; seconds: number }): Promise<Map<number, number>>;
};
