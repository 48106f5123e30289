import { setImmediate as letOthersRun } from 'node:timers/promises';
import { Counter, Gauge, type Metric, Registry } from 'prom-client';
import { increase } from '../core/collections.js';
import { LANES, type Lane } from '../core/words.js';
import type { DestinationStatus } from '../features/events/schemas.js';
import type { Setback } from '../store/messages/counts.js';
import { type Meter, WAIT_BOUNDS_MS } from './meter.js';
import type { Monitor } from './monitor.js';
import {
  type FailureStatus,
  type LaneStatus,
  MAX_LISTED,
  type NumberStatus,
  type QueueStatus,
  type Status,
} from './schemas/status.js';
import { type Snapshot, takeSnapshot } from './snapshot.js';
import { statusOf } from './status.js';

type Sample = [labels: Record<string, string>, value: number];

interface Scraped {
  snapshot: Snapshot;
  status: Status;
  meter: Meter;
  setbacks: Setback[];
}

const STANDINGS = { ready: 'ready', backing_off: 'backingOff', scheduled: 'scheduled', held: 'held' } as const;

const byLane = (read: (lane: LaneStatus) => number) => (scraped: Scraped) =>
  LANES.map((lane): Sample => [{ lane }, read(scraped.status.lanes[lane])]);
const byNumber = (read: (number: NumberStatus, scraped: Scraped) => number) => (scraped: Scraped) =>
  scraped.status.numbers.map((number): Sample => [{ number: number.name }, read(number, scraped)]);
const byQueue = (read: (queue: QueueStatus) => number) => (scraped: Scraped) =>
  scraped.status.queues.map((queue): Sample => [{ broker: queue.broker, queue: queue.name }, read(queue)]);
/** Two forwards of an app can share a host. */
const byDestination =
  (read: (destination: DestinationStatus) => number, combine = (a: number, b: number): number => a + b) =>
  ({ status }: Scraped): Sample[] => {
    const samples = new Map<string, Sample>();
    for (const destination of status.destinations) {
      const labels = { kind: destination.kind, name: destination.name, host: destination.host ?? '' };
      const key = Object.values(labels).join(' ');
      samples.set(key, [labels, combine(samples.get(key)?.[1] ?? 0, read(destination))]);
    }
    return [...samples.values()];
  };
const byReason = (labels: Sample[0], { reasons }: FailureStatus) =>
  reasons.map(({ reason, share }): Sample => [{ ...labels, reason }, share]);
const ofNode = (read: (node: Status['nodes'][number]) => number) => (scraped: Scraped) =>
  scraped.status.nodes.filter(({ self }) => self).map((node): Sample => [{}, read(node)]);

/** A name that ends in `_total` is a counter. Samples with the same labels are added up. */
const METRICS: Record<string, [help: string, read: (scraped: Scraped) => Sample[]]> = {
  queued_messages: [
    'Queued messages, by what keeps them',
    ({ status }) =>
      LANES.flatMap((lane) =>
        Object.entries(STANDINGS).map(([standing, field]): Sample => [{ lane, standing }, status.lanes[lane][field]]),
      ),
  ],
  in_flight_messages: ['Messages with a request in flight', byLane(({ inFlight }) => inFlight)],
  oldest_wait_seconds: [
    'The longest wait of a message that should be going',
    byLane((lane) => lane.oldestWaitMs / 1000),
  ],
  target_wait_seconds: ['The lane’s targetWait', byLane((lane) => lane.targetWaitMs / 1000)],
  attempts_total: [
    'This node’s requests, by how they ended',
    ({ meter }) =>
      LANES.flatMap((lane) =>
        [['accepted', 0] as const, ...meter.outcomes[lane]].map(([outcome, n]): Sample => [{ lane, outcome }, n]),
      ),
  ],
  setbacks_total: [
    'Messages that this node failed, skipped or left unknown',
    ({ setbacks }) => setbacks.map(({ n, ...labels }) => [labels, n]),
  ],
  number_rate: ['Messages a second, as configured or learnt', byNumber(({ rate }) => rate)],
  number_limit: ['The rate, or less while the provider is throttling', byNumber(({ limit }) => limit)],
  number_used: ['Messages in the last second, inbound ones included', byNumber(({ used }) => used)],
  number_queued_messages: ['Queued messages on the number', byNumber(({ queued }) => queued)],
  number_holds: ['Holds on the number, its account or their templates', byNumber(({ holds }) => holds.length)],
  number_throttles_total: [
    'Throttles that this node met on the number',
    byNumber(({ name }, { meter }) => meter.throttles.get(name) ?? 0),
  ],
  tenant_queued_messages: [
    'Queued messages of the tenant',
    ({ status }) => status.tenants.map(({ name, queued }) => [{ tenant: name }, queued]),
  ],
  number_failure_ratio: [
    'The share of the number’s messages that failed in the last five minutes, by reason',
    ({ status }) => status.numbers.flatMap(({ name, failures }) => byReason({ number: name }, failures)),
  ],
  tenant_failure_ratio: [
    'The share of the tenant’s messages that failed in the last five minutes, by reason',
    ({ status }) => status.tenants.flatMap(({ name, failures }) => byReason({ tenant: name }, failures)),
  ],
  failing: [
    'Tenants most of whose messages on a number fail',
    ({ snapshot }) => snapshot.failing.slice(0, MAX_LISTED).map(({ tenant, number }) => [{ tenant, number }, 1]),
  ],
  low_quality: [
    'Whether the provider rates the number, or how many of its templates, yellow or red',
    ({ snapshot }) =>
      snapshot.lowQuality
        .slice(0, MAX_LISTED)
        .map(({ number, template, quality }) => [{ number, of: template ? 'template' : 'number', quality }, 1]),
  ],
  number_callback_overridden: [
    'Whether the number’s webhooks go past fairlane',
    byNumber(({ provider }) => Number(provider.callbackOverridden)),
  ],
  store_damaged: [
    'Whether this node has found its store damaged',
    ({ snapshot }) => [[{}, Number(snapshot.monitor.engine.client.damaged)]],
  ],
  unknown_messages: ['Stored messages that may or may not have been sent', ({ status }) => [[{}, status.unknown]]],
  pauses: ['Pauses in force', ({ snapshot }) => [[{}, snapshot.monitor.engine.dispatcher.pauses.all.length]]],
  holds: ['Holds in force', ({ snapshot }) => snapshot.backlog.holds.map(({ scope, cause }) => [{ scope, cause }, 1])],
  late_tenants: [
    'Tenants whose lane is missing its targetWait',
    ({ snapshot }) => LANES.flatMap((lane) => lateIn(snapshot, lane)),
  ],
  late_episodes_total: [
    'Times that this node found a tenant’s lane late',
    ({ snapshot }) => LANES.map((lane) => [{ lane }, snapshot.monitor.lateness.begun[lane]]),
  ],
  slots: ['This node’s slots', ofNode(({ slots }) => slots.size)],
  slots_max: ['What this node’s slots may grow to', ofNode(({ slots }) => slots.max)],
  slots_used: ['This node’s slots that are taken', ofNode(({ slots }) => slots.used)],
  slot_seconds_total: [
    'Where this node’s slots spend their time',
    ({ meter }) => Object.entries(meter.slotTime.totalMs).map(([phase, ms]) => [{ phase }, ms / 1000]),
  ],
  event_loop_delay_seconds: [
    'This node’s worst in the last few seconds',
    ofNode((node) => node.eventLoopDelayMs / 1000),
  ],
  nodes: ['Living nodes', ({ snapshot }) => [[{}, snapshot.reports.length]]],
  event_backlog: ['Events or webhooks that wait to be posted', byDestination(({ backlog }) => backlog)],
  event_oldest_seconds: [
    'For how long the oldest of them has waited',
    byDestination(({ oldestMs }) => oldestMs / 1000, Math.max),
  ],
  events_dropped_total: ['Those that were given up on', byDestination(({ dropped }) => dropped)],
  event_last_error_timestamp_seconds: [
    'When a post last failed, or 0',
    byDestination(({ lastError }) => (lastError ? Date.parse(lastError.at) / 1000 : 0), Math.max),
  ],
  broker_connected: ['Whether the queue is being consumed', byQueue(({ connected }) => Number(connected))],
  broker_paused: ['Whether its tenant is at maxQueued', byQueue(({ paused }) => Number(paused))],
  broker_rejected_total: ['Messages that were set aside', byQueue(({ rejected }) => rejected)],
  broker_ready_messages: ['Messages waiting in the broker', byQueue(({ ready }) => ready ?? Number.NaN)],
  broker_unacknowledged_messages: ['Taken and not yet stored', byQueue(({ unacknowledged }) => unacknowledged)],
};

/** Prometheus text. The registry is filled for each scrape, so sending pays nothing for it, and a host's own is untouched. */
export async function scrape(monitor: Monitor): Promise<string> {
  const [snapshot, setbacks] = await Promise.all([
    takeSnapshot(monitor, undefined),
    monitor.engine.store.monitor.setbacks(),
  ]);
  const scraped = { snapshot, setbacks, status: statusOf(snapshot, false), meter: monitor.meter };
  await letOthersRun();
  const registry = new Registry();
  for (const [name, [help, read]] of Object.entries(METRICS)) {
    const samples = read(scraped);
    if (samples.length === 0) continue;
    const options = {
      name: `fairlane_${name}`,
      help,
      labelNames: Object.keys(samples[0]?.[0] ?? {}),
      registers: [registry],
    };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }
  registry.registerMetric(waitHistogram(monitor.meter));
  return registry.metrics();
}

/** Added up here, since there may be one for each tenant. */
function lateIn({ late }: Snapshot, lane: Lane): Sample[] {
  const counts = new Map<string, number>();
  for (const episode of late) if (episode.lane === lane) increase(counts, episode.bottleneck);
  return [...counts].map(([bottleneck, count]) => [{ lane, bottleneck }, count]);
}

/** prom-client's own histogram can only be filled one observation at a time. */
function waitHistogram({ waits }: Meter): Metric {
  const name = 'fairlane_wait_seconds';
  const values = LANES.flatMap((lane) => {
    let count = 0;
    const buckets = WAIT_BOUNDS_MS.map((boundMs, index) => {
      count += waits[lane].buckets[index] ?? 0;
      const le = boundMs === Infinity ? '+Inf' : boundMs / 1000;
      return { metricName: `${name}_bucket`, labels: { lane, le }, value: count };
    });
    const sum = { metricName: `${name}_sum`, labels: { lane }, value: waits[lane].sumMs / 1000 };
    return [...buckets, sum, { metricName: `${name}_count`, labels: { lane }, value: count }];
  });
  const help = 'From being due to getting a slot, for this node’s attempts';
  return { name, get: async () => ({ name, help, type: 'histogram', values }) } as unknown as Metric;
}
