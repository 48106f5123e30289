import { setTimeout as sleep } from 'node:timers/promises';
import { FairlaneError } from '../../core/refusal.js';
import type { Delivery } from './delivery.js';

/** What an adapter makes of its settings. It does not wait for the broker, which may be down. */
export interface Broker {
  queues: Queue[];
  close?(): Promise<void>;
}

/** A queue or a topic. */
export interface Queue {
  broker: 'rabbitmq' | 'kafka' | 'sqs';
  name: string;
  tenant: string;
  /** Fills the inbox until that closes, or throws why it cannot. It is then called again with a new inbox. */
  consume(inbox: Inbox): Promise<void>;
}

/**
 * fairlane's side of one subscription. An adapter asks for room, takes no more than that, stores it, and only then
 * acknowledges it. So nothing is given back to the broker, which would count it against a delivery limit.
 */
export interface Inbox {
  readonly closed: AbortSignal;
  /** Taken from the broker and not yet acknowledged. The adapter keeps it up to date. */
  unacknowledged: number;
  close(cause: Error): void;
  /** Says that the subscription is live, and how to count what waits in the broker. */
  connected(countReady: () => Promise<number>): void;
  /** How many more messages the tenant may queue. Zero also while the store is down. */
  room(): Promise<number>;
  /** Waits until there is some. */
  untilRoom(): Promise<number>;
  /** Commits up to `LONGEST_RUN` deliveries in order. Returns those that were set aside instead. */
  store(run: Delivery[]): Promise<Set<Delivery>>;
}

/** A few milliseconds of work. */
export const LONGEST_RUN = 128;

/** Loads one of the optional dependencies. */
export async function load<Module>(name: string, neededFor: string): Promise<Module> {
  try {
    return await import(name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new FairlaneError('invalid_config', `${neededFor} needs a package that is missing. Run: npm install ${name}`);
  }
}

/** Ends early, and without an error, at the signal. */
export function pause(delayMs: number, signal: AbortSignal): Promise<void> {
  return sleep(delayMs, undefined, { signal }).catch(() => {});
}
