import { LANES } from '../../core/words.js';
import type { FailureStatus, Status } from '../../monitor/schemas/status.js';
import { Client } from './client.js';
import { pauseLine } from './operate/pauses.js';
import type { DaemonOptions } from './options.js';
import { count, duration, percent } from './output/figures.js';
import { inLaneColour } from './output/lanes.js';
import { show } from './output/print.js';
import { table } from './output/table.js';
import { type Line, type Piece, styled } from './output/text.js';

export async function status(options: DaemonOptions): Promise<void> {
  show(options, await new Client(options).get<Status>('/v1/status'), (now) =>
    [heading, troubles, lanes, numbers, tenants, destinations, queues]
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

function troubles({ holds, pauses, alerts, unknown, totals }: Status): Line[] {
  return [
    ...holds.map(({ scope, account, subject, since, cause, message }) => [
      styled('red', 'held  '),
      `${scope} ${subject || account}, since ${since} (${cause}): ${message}`,
    ]),
    ...more(totals.holds - holds.length, 'holds'),
    // A hold's alert would repeat the hold.
    ...alerts
      .filter(({ kind }) => kind !== 'hold')
      .map(({ kind, message }) => [styled(kind === 'late' ? 'yellow' : 'red', `${kind}  `), message]),
    ...more(totals.alerts - alerts.length, 'alerts'),
    ...pauses.map(pauseLine),
    ...(unknown > 0
      ? [
          [
            styled('yellow', 'unknown  '),
            `${count(unknown)} may or may not have been sent: fairlane messages list --state unknown`,
          ],
        ]
      : []),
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
  const rows = numbers.map(({ name, queued, used, limit, rate, throttles, holds, failures }) => [
    name,
    ...[queued, used, limit, rate, throttles].map(count),
    failing(failures),
    holds.length > 0 ? styled('red', 'held') : styled('yellow', limit < rate ? 'throttled' : ''),
  ]);
  const headings = ['number', 'queued', 'used/s', 'limit/s', 'rate/s', 'throttles', 'failed', ''];
  return [...table(rows, headings), ...more(totals.numbers - numbers.length, 'numbers')];
}

function tenants({ tenants, totals }: Status): Line[] {
  if (totals.tenants < 2) return [];
  const rows = tenants.map(({ name, queued, sentPerSecond, weight, failures }) => [
    name,
    count(queued),
    count(sentPerSecond),
    `${weight}`,
    failing(failures),
  ]);
  return [
    ...table(rows, ['tenant', 'queued', 'sent/s', 'weight', 'failed']),
    ...more(totals.tenants - tenants.length, 'tenants'),
  ];
}

function destinations({ destinations }: Status): Line[] {
  const rows = destinations
    .filter(({ backlog, dropped }) => backlog + dropped > 0)
    .map(({ name, host, backlog, oldestMs, dropped, lastError }) => [
      ...[name, host ?? '(no URL)', count(backlog), duration(oldestMs), count(dropped)],
      styled('red', backlog > 0 ? (lastError?.cause ?? '') : ''),
    ]);
  return rows.length > 0 ? table(rows, ['events of', 'to', 'waiting', 'oldest', 'dropped', '']) : [];
}

function queues({ queues }: Status): Line[] {
  const rows = queues.map(({ name, ready, unacknowledged, connected, paused, rejected }) => [
    name,
    ready === null ? '-' : count(ready),
    count(unacknowledged),
    count(rejected),
    connected ? styled('yellow', paused ? 'tenant is full' : '') : styled('red', 'disconnected'),
  ]);
  return rows.length > 0 ? table(rows, ['broker queue', 'ready', 'unacknowledged', 'rejected', '']) : [];
}

function failing({ share, reasons: [commonest] }: FailureStatus): Piece {
  return styled(share > 0.5 ? 'red' : undefined, commonest ? `${percent(share)} ${commonest.reason}` : '-');
}

function more(unlisted: number, what: string): Line[] {
  return unlisted > 0 ? [styled('dim', `More ${what}: ${count(unlisted)}`)] : [];
}
