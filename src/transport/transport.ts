import type { History } from '../core/message.js';
import type { Outcome } from '../core/outcome.js';
import type { Send } from './protocol.js';

/** A request to make. The transport hands the same object back to its listener. */
export type Parcel = Omit<Send, 'ticket'>;

export interface TransportListener<Item extends Parcel> {
  /** The request has been written to the provider. An outcome other than `unsent` implies it too. */
  written(parcel: Item): void;
  /** Exactly once for each parcel. */
  ended(parcel: Item, outcome: Outcome, reply?: History['reply']): void;
  /** A thread died, and has been replaced. */
  crashed(cause: string): void;
}

/** How requests reach the provider. In the product that is the pool of sender threads; a simulation brings its own. */
export interface Transport<Item extends Parcel> {
  ready(): Promise<void>;
  /** No request is written more than `withinMs` from now. */
  send(parcels: Item[], timeoutMs: number, withinMs: number): void;
  close(): Promise<void>;
}

export type OpenTransport = <Item extends Parcel>(
  threads: number,
  listener: TransportListener<Item>,
) => Transport<Item>;
