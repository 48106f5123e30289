import type { History } from '../core/message.js';
import type { Outcome } from '../core/outcome.js';
import type { Send, SendTask } from './protocol.js';

/** A request to make. The transport gives the same object back to its listener. */
export type OutgoingRequest = Omit<Send, 'ticket'>;

/** No request is written more than `withinMs` from now, or before it is marked in the journal. */
export interface SendTerms extends Omit<SendTask, 'sends' | 'writeByMs'> {
  withinMs: number;
}

export interface TransportListener<Item extends OutgoingRequest> {
  /** The request has been written to the provider. An outcome other than `unsent` implies it too. */
  written(request: Item): void;
  /** Exactly once for each request. */
  ended(request: Item, outcome: Outcome, reply?: History['reply']): void;
  /** A thread died, and has been replaced. */
  crashed(cause: string): void;
}

/** How requests reach the provider. In the product that is the pool of sender threads; a simulation brings its own. */
export interface Transport<Item extends OutgoingRequest> {
  ready(): Promise<void>;
  send(requests: Item[], terms: SendTerms): void;
  /** An urgent message may soon go to this origin. */
  keepWarm(origin: string): void;
  close(): Promise<void>;
}

export type OpenTransport = <Item extends OutgoingRequest>(
  threads: number,
  listener: TransportListener<Item>,
) => Transport<Item>;
