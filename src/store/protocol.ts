import type { RefusalData } from '../core/refusal.js';
import type { ShowProgress } from './migrations/migrate.js';
import type { Notice, QueueHead } from './notices.js';

// What passes between the main thread and the store's. Lists cost less to copy than objects.

/** `breaks` is how many failed `inSequence` calls the caller had heard of. */
export type StoreCall = [id: number, group: string, name: string, input: unknown, nowMs: number, breaks: number];

/** Calls that are made together travel together, and so share a commit. */
export type ToStore = (StoreCall | 'decided' | 'close')[];

export type StoreAnswer = [id: number, output: unknown, refusal?: RefusalData];

export type FromStore =
  | { kind: 'opened'; shared: boolean; refusal?: undefined }
  | { kind: 'opened'; refusal: RefusalData }
  /** With `awaitsDecision`, the transaction stays open for a moment, until the scheduler says `decided`. */
  | { kind: 'queueHeads'; queueHeads: QueueHead[]; awaitsDecision: boolean }
  | { kind: 'done'; answers: StoreAnswer[]; notices: Notice[]; breaks: number; healthy: boolean; damaged: boolean }
  | { kind: 'upgrading'; progress: Parameters<ShowProgress>[0] }
  | { kind: 'closed' };

export interface StorePort {
  send(message: ToStore): void;
  /** Resolves when nothing of it is left running. */
  end(): Promise<void>;
}

export interface StoreIdentity {
  location: string;
  node: string;
}

/** Reaches a store. `lost` is called if it dies. */
export type ConnectStore = (
  identity: StoreIdentity,
  receive: (message: FromStore) => void,
  lost: (error: Error) => void,
) => StorePort;
