import type { FeedKey, Target } from '../../../core/events.js';
import type { Store } from '../../../service/queries/store.js';
import type { Offer } from '../queries/log.js';

// What passes between the main thread and the one that posts events. The main thread only relays its calls of the store.

export type FeedStore = Store['feeds'];

export type ToThread =
  | { kind: 'target'; destination: string; target: Target | undefined }
  | { kind: 'wake'; feed: FeedKey; total: number | undefined }
  | ({ kind: 'offer' } & Offer)
  | { kind: 'reread' }
  | { kind: 'answer'; id: number; output?: unknown; hasFailed?: true }
  | { kind: 'stop' };

export type FromThread = { kind: 'call'; id: number; name: keyof FeedStore; input: unknown } | { kind: 'stopped' };
