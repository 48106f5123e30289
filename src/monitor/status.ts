import { sum } from '../core/collections.js';
import { isOnOneNumber } from '../core/hold.js';
import { numbersOfAccount, numbersOfTenant } from '../core/lookups.js';
import type { NumberSettings, Role } from '../core/settings.js';
import { isoTime } from '../core/time.js';
import { type Lane, perLane } from '../core/words.js';
import { pauseViews } from '../features/pauses/view.js';
import { VERSION } from '../version.js';
import { alertsOf, holdStatus } from './alerts.js';
import { firstOf, TRAFFIC, TROUBLE, top } from './ranking.js';
import {
  type LaneStatus,
  MAX_LISTED,
  type NumberStatus,
  type QueueStatus,
  type SlotStatus,
  type Status,
  type TenantStatus,
} from './schemas/status.js';
import type { Snapshot } from './snapshot.js';
import type { StreamWait } from './stream-watch.js';
import { isOf } from './traffic.js';

const MAX_SENDERS = 200;

export function statusOf(snapshot: Snapshot, withHistory: boolean, role?: Role): Status {
  const { monitor, settings, tenant, backlog, reports, second } = snapshot;
  const admin = tenant === undefined;
  const numbers = admin ? firstOf(settings.numbers.values(), MAX_SENDERS) : numbersOfTenant(settings.numbers, tenant);
  const holds = admin ? backlog.holds : [...new Set(numbers.flatMap(({ name }) => backlog.holdsOn(name)))];
  const listedHolds = holds.slice(0, MAX_LISTED);
  const alerts = alertsOf(snapshot, holds);
  const nodes = admin ? reports.map(({ node }, index) => ({ ...node, self: index === 0 })) : [];
  return {
    at: isoTime(monitor.engine.clock.nowMs()),
    version: VERSION,
    caller: {
      admin,
      ...(role === 'read' && { role }),
      tenant: tenant ?? null,
      numbers: numbers
        .slice(0, MAX_SENDERS)
        .map(({ name, tenants }) => ({ name, tenants: admin ? tenants.slice(0, MAX_LISTED) : [tenant] })),
    },
    lanes: perLane((lane) => laneStatus(snapshot, lane)),
    history: withHistory ? monitor.traffic.history(tenant, second) : [],
    numbers: numberStatuses(snapshot, admin ? [...new Set([...numbers, ...notableNumbers(snapshot)])] : numbers),
    tenants: tenantStatuses(snapshot),
    holds: listedHolds.map((hold) => holdStatus(snapshot, hold)),
    pauses: pauseViews(monitor.engine.dispatcher.pauses.all, settings, tenant).slice(0, MAX_LISTED),
    failures: monitor.failures.of(tenant, undefined),
    unknown: backlog.unknown,
    alerts: alerts.listed,
    destinations: snapshot.destinations.slice(0, MAX_LISTED),
    queues: queueStatuses(snapshot),
    totals: {
      numbers: admin ? settings.numbers.size : numbers.length,
      tenants: admin ? settings.tenants.size : 1,
      holds: holds.length,
      alerts: alerts.total,
    },
    slots: admin ? slotsOf(nodes.map(({ slots }) => slots)) : null,
    nodes: nodes.slice(0, MAX_LISTED),
    eventLoopDelayMs: admin ? Math.max(...nodes.map(({ eventLoopDelayMs }) => eventLoopDelayMs)) : null,
  };
}

function laneStatus({ monitor, settings, tenant, backlog, reports, second, flows }: Snapshot, lane: Lane): LaneStatus {
  const depth = backlog.lanes[lane];
  const scoreOf = (wait: StreamWait): number => (wait.lane === lane && isOf(wait, tenant) ? wait.waitMs : -Infinity);
  const [oldest] = top(
    reports.flatMap(({ waits }) => top(waits, 1, scoreOf)),
    1,
    scoreOf,
  );
  return {
    queued: depth.ready + depth.backingOff + depth.scheduled + depth.held,
    ...depth,
    oldestWaitMs: oldest?.waitMs ?? 0,
    waitingFor: oldest?.cause ?? null,
    targetWaitMs: settings.lanes[lane].targetWaitMs,
    ...monitor.traffic.lane(lane, tenant, second, flows),
  };
}

/** All that could rank above a quiet number. */
function notableNumbers({ settings: { numbers }, backlog, reports, failing, lowQuality }: Snapshot): NumberSettings[] {
  const accounts = new Set(backlog.holds.flatMap((hold) => (isOnOneNumber(hold) ? [] : hold.account)));
  const names = [
    ...reports.flatMap((report) => report.numbers.map(({ name }) => name)),
    ...backlog.holds
      .filter(isOnOneNumber)
      .slice(0, MAX_LISTED)
      .map(({ subject }) => subject),
    ...backlog.fullest.numbers,
    ...[...failing.slice(0, MAX_LISTED), ...lowQuality.slice(0, MAX_LISTED)].map(({ number }) => number),
  ];
  const held = firstOf(accounts, MAX_LISTED).flatMap((account) =>
    numbersOfAccount(numbers, account).slice(0, MAX_LISTED),
  );
  return [...held, ...names.flatMap((name) => numbers.get(name) ?? [])];
}

function numberStatuses(snapshot: Snapshot, numbers: NumberSettings[]): NumberStatus[] {
  const { monitor, tenant, backlog, reports, second, flows } = snapshot;
  const live = new Map(reports.flatMap((report) => report.numbers).map((number) => [number.name, number]));
  const ownRates = tenant === undefined ? undefined : monitor.traffic.ratesBy('number', tenant, second);
  const usedOf = (name: string): number => (ownRates ? ownRates.get(name) : live.get(name)?.used) ?? 0;
  const alerted = new Set([...snapshot.failing, ...snapshot.lowQuality].map(({ number }) => number));
  const scoreOf = ({ name, rate }: NumberSettings): number => {
    const isTroubled = alerted.has(name) || backlog.holdsOn(name).length > 0 || (live.get(name)?.limit ?? rate) < rate;
    return Number(isTroubled) * TROUBLE + usedOf(name) * TRAFFIC + (backlog.queuedByNumber.get(name) ?? 0);
  };
  return top(numbers, MAX_LISTED, scoreOf).map(({ name, account, rate }) => ({
    name,
    account,
    rate,
    reserve: monitor.engine.dispatcher.scheduler.numbers.get(name)?.tokens.reserve ?? 0,
    limit: live.get(name)?.limit ?? rate,
    used: usedOf(name),
    throttles: monitor.traffic.throttlesOn(name, tenant, flows),
    queued: backlog.queuedByNumber.get(name) ?? 0,
    holds: backlog
      .holdsOn(name)
      .slice(0, MAX_LISTED)
      .map((hold) => holdStatus(snapshot, hold)),
    failures: monitor.failures.of(tenant, name),
    provider: monitor.engine.provider.statusOf(name),
  }));
}

function tenantStatuses({ monitor, settings, tenant, backlog, second, ...snapshot }: Snapshot): TenantStatus[] {
  const failing = new Set(snapshot.failing.map((episode) => episode.tenant));
  const rates = monitor.traffic.ratesBy('tenant', tenant, second);
  const whole = sum([...rates.values()], (rate) => rate);
  const notable = [
    ...firstOf(settings.tenants.keys(), MAX_LISTED),
    ...rates.keys(),
    ...backlog.fullest.tenants,
    ...failing,
  ];
  const names = tenant === undefined ? new Set(notable.filter((name) => settings.tenants.has(name))) : [tenant];
  const queuedOf = (name: string): number => backlog.queuedByTenant.get(name) ?? 0;
  const scoreOf = (name: string): number =>
    Number(failing.has(name)) * TROUBLE + (rates.get(name) ?? 0) * TRAFFIC + queuedOf(name);
  return top(names, MAX_LISTED, scoreOf).map((name) => {
    const sentPerSecond = rates.get(name) ?? 0;
    const share = tenant === undefined ? sentPerSecond / (whole || 1) : null;
    const weight = settings.tenants.get(name)?.weight ?? 0;
    return {
      name,
      weight,
      queued: queuedOf(name),
      sentPerSecond,
      share,
      failures: monitor.failures.of(name, undefined),
    };
  });
}

/** Every node consumes every queue, and all see the same backlog in the broker. */
function queueStatuses({ reports, tenant }: Snapshot): QueueStatus[] {
  const queues = new Map<string, QueueStatus>();
  for (const queue of reports.flatMap((report) => report.queues).filter((each) => isOf(each, tenant))) {
    const known = queues.get(`${queue.broker} ${queue.name}`);
    queues.set(`${queue.broker} ${queue.name}`, {
      ...queue,
      connected: queue.connected || (known?.connected ?? false),
      paused: queue.paused || (known?.paused ?? false),
      rejected: queue.rejected + (known?.rejected ?? 0),
      ready: known?.ready ?? queue.ready,
      unacknowledged: queue.unacknowledged + (known?.unacknowledged ?? 0),
    });
  }
  return top(queues.values(), MAX_LISTED, ({ connected, ready }) => (connected ? 0 : TROUBLE) + (ready ?? 0));
}

function slotsOf(ofNodes: SlotStatus[]): SlotStatus {
  const size = sum(ofNodes, (slots) => slots.size);
  const part = (phase: keyof SlotStatus['time']): number =>
    sum(ofNodes, (slots) => slots.time[phase] * slots.size) / size;
  return {
    size,
    max: sum(ofNodes, (slots) => slots.max),
    used: sum(ofNodes, (slots) => slots.used),
    time: {
      idle: part('idle'),
      committing: part('committing'),
      connecting: part('connecting'),
      provider: part('provider'),
    },
  };
}
