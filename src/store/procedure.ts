import type { FairlaneError } from '../core/refusal.js';
import type { Session } from './session.js';
import type { Transaction } from './transaction.js';

export const SIDE_CONNECTIONS = ['urgent', 'inbound', 'events', 'calls', 'long'] as const;
export type SideConnection = (typeof SIDE_CONNECTIONS)[number];

/** Of the callers' rows, in one commit. */
export const MAX_ROWS = 256;

export interface Traits<Input> {
  /** Runs behind dispatch, in a transaction of its own. It should take about 5 ms at most. */
  background?: boolean | ((input: Input) => boolean);
  /** On PostgreSQL, it runs on this connection beside the main one. So it must expect what another node might do. */
  connection?: (input: Input) => SideConnection | undefined;
  /** Runs before all that is waiting, in a transaction of its own, so that no other call can delay or fail it. */
  ahead?: boolean;
  /** Refused if it was made before the caller heard that an earlier one failed. */
  inSequence?: boolean;
  /** It changes nothing, so it runs side by side with others like it, and they share their round trips to a server. */
  readsOnly?: boolean;
  /** It does not read the queue, so the urgent messages that arrived in its transaction need not be there yet. */
  skipsQueue?: boolean;
  /** Whose call it is: by default, the input's `tenant`. Owners take turns, and each may have only so many calls waiting. */
  owner?: (input: Input) => string | undefined;
  /** Whom it concerns. Calls about one contact keep their order in a commit, whatever is merged. */
  contacts?: (input: Input) => string[];
  /** Roughly how many rows it touches, towards `MAX_ROWS`. */
  size?: (input: Input) => number;
}

/** For imports, files, lists and reports. */
export const LONG_RUNNING = { background: true, connection: (): SideConnection => 'long' };

/** For a caller's short call. Its round trips then delay neither dispatch nor replies. */
export const SHORT_CALL = { connection: (): SideConnection => 'calls' };

/** For reading one thing. */
export const LOOK_UP = { ...SHORT_CALL, readsOnly: true, size: (): number => 4 };

/** For reading a page of a list. It counts for more if its input has a high `limit`. */
export const LISTING = {
  ...LONG_RUNNING,
  readsOnly: true,
  size: (input: unknown): number => 16 + ((input as { limit?: number } | undefined)?.limit ?? 0) / 4,
};

/** For what a reply depends on. */
export const URGENT = { connection: (): SideConnection => 'urgent' };

export interface Procedure<Input, Output> extends Traits<Input> {
  /** Whether calls that wait together are run as one. */
  merges: boolean;
  /** See `itemwise`. */
  lastResorts?: LastResort<never, unknown>[];
  /** See `onArrival`. */
  apply?(session: Session, input: Input): void;
  run(tx: Transaction, inputs: Input[]): Promise<(Output | FairlaneError)[]>;
}

/** Changes only the session, as soon as the call arrives. So each later call sees it, whichever connection it runs on. */
export function onArrival<Input>(apply: (session: Session, input: Input) => void): Procedure<Input, void> {
  return { ...procedure(async () => {}), apply };
}

/** A procedure refuses by throwing a `FairlaneError`. Whatever it wrote is then undone. */
export function procedure<Input, Output>(
  run: (tx: Transaction, input: Input) => Promise<Output>,
  traits: Traits<Input> = {},
): Procedure<Input, Output> {
  return { ...traits, merges: false, run: async (tx, [input]) => [await run(tx, input as Input)] };
}

/**
 * Takes all waiting calls at once, and answers each in order: with its output, or with a refusal that wrote nothing.
 * Calls that have no output need no entry.
 */
export function merged<Input, Output>(
  run: (tx: Transaction, inputs: Input[]) => Promise<(Output | FairlaneError)[]>,
  traits: Traits<Input> = {},
): Procedure<Input, Output> {
  return { ...traits, merges: true, run };
}

/** Deals with an item whose call has failed with this error, in a transaction of its own. Returns the item's output. */
export type LastResort<Item, Output> = (tx: Transaction, item: Item, error: Error) => Promise<Output>;

/**
 * Takes the items of all waiting calls as one list, and returns an output for each, or none at all.
 * An item that makes it fail is found, and given to the `lastResorts` in turn until one succeeds. The rest go on.
 */
export function itemwise<Item, Output>(
  run: (tx: Transaction, items: Item[]) => Promise<Output[]>,
  traits: Traits<Item[]> & { lastResorts: LastResort<Item, Output>[] },
): Procedure<Item[], Output[]> {
  return merged(async (tx, lists: Item[][]) => {
    const outputs = await run(tx, ([] as Item[]).concat(...lists));
    return lists.map(({ length }) => outputs.splice(0, length));
  }, traits);
}
