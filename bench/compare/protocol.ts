import type { Load } from '../harness/traffic.js';

// What the comparison asks of a peer's process.

export const IN_FLIGHT = 256;

export interface Addresses {
  /** Of Redis or PostgreSQL, or the path of a SQLite file. */
  serverUrl: string;
  baseUrl: string;
}

export type PeerProgram = {
  start(addresses: Addresses): Promise<void>;
  /** From the first enqueue to the last stored result. */
  sendAll(load: Load): Promise<void>;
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
