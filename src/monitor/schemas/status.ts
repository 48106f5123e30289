import { type Static, type TSchema, Type } from '@sinclair/typebox';
import { HOLD_SCOPES } from '../../core/hold.js';
import { LANES, WAIT_REASONS } from '../../core/words.js';
import { DestinationStatus } from '../../features/events/schemas.js';
import { PauseView } from '../../features/pauses/schemas.js';
import { ProviderStatus } from '../../features/provider/schemas.js';
import { Fields, Nullable, Time } from '../../schema/common.js';
import { oneOf } from '../../schema/scalars.js';

/** The most entries in any list of a status. `totals` says how many there are. */
export const MAX_LISTED = 50;

const Count = (description: string) => Type.Integer({ description });
const Amount = (description: string) => Type.Number({ description });
const PerLane = <Schema extends TSchema>(schema: Schema) =>
  Type.Object({ critical: schema, interactive: schema, bulk: schema });

/** `store` is a want of slots that more slots would not cure, since they spend their time committing. */
export const Bottleneck = oneOf([...WAIT_REASONS, 'store']);
export type Bottleneck = Static<typeof Bottleneck>;

const WAITS = {
  waitP50Ms: Nullable(Amount('From being due to getting a slot. Null if nothing got one.')),
  waitP99Ms: Nullable(Type.Number()),
};

export const LaneStatus = Type.Object({
  queued: Count('The sum of ready, backingOff, scheduled and held'),
  ready: Count('Due, and waiting for a token or a slot'),
  backingOff: Count('Put off singly: a retry, the recipient’s limit, the conversation’s order or an upload'),
  scheduled: Count('Not due yet, in a draft, or outside the send window'),
  held: Count('Under a hold or the daily limit, or paused'),
  inFlight: Type.Integer(),
  oldestWaitMs: Amount('Of the messages that should be going now; 0 if there are none'),
  waitingFor: Nullable(Bottleneck),
  targetWaitMs: Type.Number(),
  ...WAITS,
  sent: Count('Accepted by the provider since the running nodes started'),
  sentPerSecond: Type.Number(),
});
export type LaneStatus = Static<typeof LaneStatus>;

export const HistoryPoint = Type.Object({
  at: Time,
  lanes: PerLane(Type.Object({ sentPerSecond: Type.Number(), ...WAITS })),
});
export type HistoryPoint = Static<typeof HistoryPoint>;

export const HoldStatus = Type.Object({
  scope: oneOf(HOLD_SCOPES),
  account: Type.String(),
  subject: Type.String({ description: 'The number, or the template as name:language; otherwise empty' }),
  cause: Type.String(),
  code: Nullable(Type.Integer()),
  since: Time,
  message: Type.String(),
});
export type HoldStatus = Static<typeof HoldStatus>;

export const FailureStatus = Type.Object(
  {
    total: Count('Messages that the provider accepted, or that failed before it did'),
    failed: Type.Integer(),
    share: Amount('From 0 to 1'),
    reasons: Type.Array(Type.Object({ reason: Type.String(), count: Type.Integer(), share: Type.Number() }), {
      description: 'The commonest first. Each share is of the total.',
    }),
  },
  { description: 'In the last five minutes. A tenant sees its own.' },
);
export type FailureStatus = Static<typeof FailureStatus>;

export const NumberStatus = Type.Object({
  name: Type.String(),
  account: Type.String(),
  rate: Amount('As configured or learnt, in messages a second'),
  reserve: Amount('The part of the rate that bulk leaves alone'),
  limit: Amount('The rate, or less while the provider is throttling'),
  used: Amount('In the last second. A tenant sees its own part, as with throttles and queued.'),
  throttles: Count('Since the running nodes started'),
  queued: Type.Integer(),
  holds: Type.Array(HoldStatus),
  failures: FailureStatus,
  provider: ProviderStatus,
});
export type NumberStatus = Static<typeof NumberStatus>;

export const TenantStatus = Type.Object({
  name: Type.String(),
  weight: Type.Number(),
  queued: Type.Integer(),
  sentPerSecond: Type.Number(),
  share: Nullable(Amount('Its part of all that is being sent, from 0 to 1. For the admin only.')),
  failures: FailureStatus,
});
export type TenantStatus = Static<typeof TenantStatus>;

export const SlotStatus = Type.Object({
  size: Type.Integer(),
  max: Count('What the size may grow to'),
  used: Type.Integer(),
  time: Type.Object(
    { idle: Type.Number(), committing: Type.Number(), connecting: Type.Number(), provider: Type.Number() },
    { description: 'How the slots spent the last few seconds. The parts add up to 1.' },
  ),
});
export type SlotStatus = Static<typeof SlotStatus>;

export const AlertStatus = Type.Object({
  kind: oneOf(['late', 'hold', 'failing', 'quality', 'store_damaged']),
  message: Type.String(),
  since: Time,
  tenant: Nullable(Type.String()),
  lane: Nullable(oneOf(LANES)),
  number: Nullable(Type.String()),
  bottleneck: Nullable(Bottleneck),
});
export type AlertStatus = Static<typeof AlertStatus>;

export const NodeStatus = Type.Object({
  id: Type.String(),
  self: Type.Boolean({ description: 'Whether it is the one that answered' }),
  startedAt: Time,
  accounts: Count('How many accounts it sends for'),
  slots: SlotStatus,
  eventLoopDelayMs: Type.Number(),
});
export type NodeStatus = Static<typeof NodeStatus>;

/** One queue or topic of a broker. */
export const QueueStatus = Type.Object({
  name: Type.String(),
  tenant: Type.String(),
  broker: oneOf(['rabbitmq', 'kafka', 'sqs']),
  paused: Type.Boolean({ description: 'Its tenant is at maxQueued, so nothing is taken' }),
  rejected: Count('Set aside since the running nodes started'),
  connected: Type.Boolean(),
  ready: Nullable(Count('Waiting in the broker. Null while that is not known.')),
  unacknowledged: Count('Taken from the broker, and not yet stored'),
});
export type QueueStatus = Static<typeof QueueStatus>;

export const Status = Type.Object({
  at: Time,
  version: Type.String(),
  caller: Type.Object({
    admin: Type.Boolean(),
    role: Type.Optional(oneOf(['read'], { description: 'Present if the key can change nothing' })),
    tenant: Nullable(Type.String()),
    numbers: Type.Array(Type.Object({ name: Type.String(), tenants: Type.Array(Type.String()) }), {
      description: 'The first 200 numbers that it may send from, each with the first tenants that it may send as',
    }),
  }),
  lanes: PerLane(LaneStatus),
  history: Type.Array(HistoryPoint, { description: 'A point a second, oldest first. Empty unless asked for.' }),
  numbers: Type.Array(NumberStatus, { description: 'Troubled ones first, then the busiest' }),
  tenants: Type.Array(TenantStatus, { description: 'Failing ones first, then the busiest' }),
  holds: Type.Array(HoldStatus),
  pauses: Type.Array(PauseView),
  failures: FailureStatus,
  unknown: Count('Stored messages of which nobody knows whether they were sent'),
  alerts: Type.Array(AlertStatus, { description: 'Those that have not ended' }),
  destinations: Type.Array(DestinationStatus, {
    description: 'Where events and webhooks are posted, furthest behind first',
  }),
  queues: Type.Array(QueueStatus),
  totals: Type.Object({
    numbers: Type.Integer(),
    tenants: Type.Integer(),
    holds: Type.Integer(),
    alerts: Type.Integer(),
  }),
  slots: Nullable(SlotStatus),
  nodes: Type.Array(NodeStatus, { description: 'For the admin only, like slots and eventLoopDelayMs' }),
  eventLoopDelayMs: Nullable(Amount('The worst of any node in the last few seconds')),
});
export type Status = Static<typeof Status>;

export const StatusQuery = Fields({
  history: Type.Optional(Type.Boolean({ description: 'Add the last two minutes, for a chart' })),
});
export type StatusQuery = Static<typeof StatusQuery>;
