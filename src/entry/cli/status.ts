import { LANES } from '../../core/words.js';
import type { Status } from '../../monitor/schemas/status.js';
import { Client } from './client.js';
import type { DaemonOptions } from './options.js';
import { count, duration } from './output/figures.js';
import { inLaneColour } from './output/lanes.js';
import { show } from './output/print.js';
import { table } from './output/table.js';
import { type Line, styled } from './output/text.js';

export async function status(options: DaemonOptions): Promise<void> {
  show(options, await new Client(options).get<Status>('/v1/status'), (now) =>
    [heading, troubles, lanes, numbers, tenants, queues]
      .map((section) => section(now))
      .filter((lines) => lines.length > 0)
      .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines)),
  );
}

function heading({ version, caller, slots, nodes }: Status): Line[] {
  const facts = [
    caller.tenant ? `tenant ${caller.tenant}` : 'all tenants',
    slots && `${count(slots.used)} of ${count(slots.size)} slots in use`,
    nodes.length > 1 && `${nodes.length} nodes`,
  ];
  return [[styled('bold', `fairlane ${version}`), `: ${facts.filter(Boolean).join(', ')}`]];
}

function troubles({ holds, alerts, totals }: Status): Line[] {
  return [
    ...holds.map(({ scope, account, subject, since, cause, message }) => [
      styled('red', 'held  '),
      `${scope} ${subject || account}, since ${since} (${cause}): ${message}`,
    ]),
    ...more(totals.holds - holds.length, 'holds'),
    // A hold's alert would repeat the hold.
    ...alerts.filter(({ kind }) => kind !== 'hold').map(({ message }) => [styled('yellow', 'late  '), message]),
    ...more(totals.alerts - alerts.length, 'alerts'),
  ];
}

function lanes({ lanes }: Status): Line[] {
  const rows = LANES.map((name) => {
    const lane = lanes[name];
    return [
      inLaneColour(name),
      ...[lane.queued, lane.ready, lane.inFlight, lane.sentPerSecond].map(count),
      lane.waitP99Ms === null ? '-' : duration(lane.waitP99Ms),
      styled(lane.oldestWaitMs > lane.targetWaitMs ? 'yellow' : undefined, duration(lane.oldestWaitMs)),
      lane.waitingFor ?? '',
    ];
  });
  return table(rows, ['lane', 'queued', 'ready', 'in flight', 'sent/s', 'p99 wait', 'oldest', 'waits for']);
}

function numbers({ numbers, totals }: Status): Line[] {
  const rows = numbers.map(({ name, queued, used, limit, rate, throttles, holds }) => [
    name,
    ...[queued, used, limit, rate, throttles].map(count),
    holds.length > 0 ? styled('red', 'held') : styled('yellow', limit < rate ? 'throttled' : ''),
  ]);
  const headings = ['number', 'queued', 'used/s', 'limit/s', 'rate/s', 'throttles', ''];
  return [...table(rows, headings), ...more(totals.numbers - numbers.length, 'numbers')];
}

function tenants({ tenants, totals }: Status): Line[] {
  if (totals.tenants < 2) return [];
  const rows = tenants.map(({ name, queued, sentPerSecond, weight }) => [
    name,
    count(queued),
    count(sentPerSecond),
    `${weight}`,
  ]);
  return [
    ...table(rows, ['tenant', 'queued', 'sent/s', 'weight']),
    ...more(totals.tenants - tenants.length, 'tenants'),
  ];
}

function queues({ queues }: Status): Line[] {
  const rows = queues.map(({ name, ready, unacknowledged, connected }) => [
    name,
    ready === null ? '-' : count(ready),
    count(unacknowledged),
    styled('red', connected ? '' : 'disconnected'),
  ]);
  return rows.length > 0 ? table(rows, ['RabbitMQ queue', 'ready', 'unacknowledged', '']) : [];
}

function more(unlisted: number, what: string): Line[] {
  return unlisted > 0 ? [styled('dim', `More ${what}: ${count(unlisted)}`)] : [];
}
