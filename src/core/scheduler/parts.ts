import type { ProbedHold } from '../hold.js';
import type { Lane, WaitReason } from '../words.js';
import type { Alarm } from './alarms.js';
import { FairItem } from './fair-heap.js';
import type { LanePicker } from './lane-picker.js';
import type { NumberScheduler } from './number-scheduler.js';
import type { Pacer } from './pacer.js';
import { Ring } from './ring.js';
import { StreamRotation } from './stream-rotation.js';

/** A message at the front of its stream. Knowing of it claims nothing. */
export interface Head {
  id: number;
  cost: number;
  /** As time of day. It plays no part in any decision. */
  dueAtMs?: number;
}

export interface StreamKey {
  id: number;
  tenant: string;
  number: string;
  lane: Lane;
  /** 0 for a tenant's single messages and batches. */
  campaign?: number;
  kind?: string;
}

export class Stream {
  /** Last first, so that the next one is a `pop`. */
  heads: Head[] = [];
  /** `paced` while it waits for a permit, and `rotation` while it waits for its turn. */
  place: 'idle' | 'paced' | 'rotation' = 'idle';
  /** Whether its next message had to wait for a permit. */
  wasPaced = false;
  /** Its campaign's. */
  pacer: Pacer | undefined;

  constructor(
    readonly key: StreamKey,
    readonly queue: TenantQueue,
  ) {}
}

/** One tenant in one lane: it contends with other tenants for slots. */
export class TenantLane extends FairItem {
  weight = 1;
  servedAtMs = -Infinity;
  pacer: Pacer | undefined;
  /** Its queues that hold a token. */
  readonly queues = new Ring<TenantQueue>();
}

/** One tenant in one lane on one number: it contends with other tenants for that number's tokens, one at a time. */
export class TenantQueue extends FairItem {
  readonly streams = new StreamRotation();
  /** Waiting for a token, or holding one and waiting for a slot. */
  active = false;
  hasToken = false;
  token: Token = NO_TOKEN;
  tokenAtMs = 0;
  unservedSinceMs = 0;
  /** What last stood in its way. */
  waitedFor: WaitReason = 'turn';
  ageing: Alarm | undefined;

  constructor(
    readonly number: NumberScheduler,
    readonly tenantLane: TenantLane,
    readonly lane: Lane,
  ) {
    super();
  }
}

/** What must be undone if a token is given back. */
export interface Token {
  usedReserve: boolean;
  account: { picker: LanePicker; usedReserve: boolean } | undefined;
}

const NO_TOKEN: Token = { usedReserve: false, account: undefined };

export const TURN_REASONS = [
  'uncontended', // nothing else was ready
  'tenant_turn', // only its lane was ready, and it was this tenant's turn
  'lane_priority', // its lane was the most urgent one ready, and had turns left in the round
  'lane_share', // more urgent lanes had used their turns of the round
  'strict_priority',
  'reserved_slot', // less urgent lanes had filled all the slots that they may
  'promoted',
  'probe',
] as const;
export type TurnReason = (typeof TURN_REASONS)[number];

/** One decision: this message gets a slot and a token. */
export interface Turn extends Head {
  stream: Stream;
  token: Token;
  why: TurnReason;
  waitedFor: WaitReason;
  atMs: number;
  written: boolean;
  /** The holds that it tests. */
  probes: readonly ProbedHold[];
}
