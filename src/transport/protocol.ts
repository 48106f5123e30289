import type { History } from '../core/message.js';
import type { Outcome } from '../core/outcome.js';

// What passes between the scheduler and the sender threads.

/** Where a number's requests go. Sends share the object, so it crosses to a thread once for each task. */
export interface Route {
  origin: string;
  path: string;
  headers: string[];
}

export interface Send {
  ticket: number;
  route: Route;
  to: string;
  body: string;
  keepReply: boolean;
  /** Its place in the attempt journal. */
  cell: number;
}

export type Task = SendTask | WarmTask;

/** Without an origin, it only shows that the thread is up. */
export interface WarmTask {
  origin?: string;
}

/** All the sends of one scheduler turn. */
export interface SendTask {
  sends: Send[];
  /** They wait for no other request's connection. */
  isUrgent: boolean;
  timeoutMs: number;
  /** On `sharedClockMs`. No request is written later, since by then another node may own the account. */
  writeByMs: number;
  /** The attempt journal's file descriptor. */
  journal: number | undefined;
}

export type EndedRequest = [ticket: number, outcome: Outcome, reply?: History['reply']];

/** Streams back as things happen, so that a slow request holds up only its own slot. */
export interface Progress {
  written: number[];
  ended: EndedRequest[];
}

/** A monotonic clock that reads the same in every thread. */
export function sharedClockMs(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1000 + nanoseconds / 1e6;
}
