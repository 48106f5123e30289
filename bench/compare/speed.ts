import type { Report } from '../harness/figures.js';
import { reportSpeed, type Speed } from '../harness/measures.js';
import type { Scope } from '../harness/scope.js';
import { startPostgres, startRedis } from '../harness/servers.js';
import type { Contender, MedianOf } from './comparison.js';
import { PEER_PACKAGES } from './protocol.js';

// What the two comparisons of speed share.

export type StartServer = (scope: Scope) => Promise<string>;
/** `again` is the same work once more, in the same processes. */
type Speeds = Speed & { again?: Speed };
type Measure = (scope: Scope, count: number, inFlight: number) => Promise<Speeds>;

const WARM = 'messages once warm';

export const NUMBERS = 20;
/** So that bulk may fill all of them, as the peers do. */
export const NO_RESERVED_SLOTS = { critical: { reservedSlots: 0 }, interactive: { reservedSlots: 0 } };

export const PEERS: [system: string, label: string, startServer: StartServer][] = [
  ['graphile-worker', PEER_PACKAGES.graphileWorker.label, startPostgres],
  ['pg-boss', PEER_PACKAGES.pgBoss.label, startPostgres],
  ['bullmq', 'BullMQ', startRedis],
];

/** Its first run tries each number of requests in flight. That run reports the best, and later runs keep to it. */
export function atBestInFlight(counts: [full: number, quick: number], measure: Measure): Contender['run'] {
  let best: number | undefined;
  return async ({ scope, scale, report, inFlightChoices }) => {
    let fastest: Speeds = { perSecond: 0, cpuMicrosEach: 0 };
    for (const inFlight of best ? [best] : inFlightChoices) {
      const speed = await scope.within((scope) => measure(scope, scale(...counts), inFlight));
      if (speed.perSecond > fastest.perSecond) [best, fastest] = [inFlight, speed];
    }
    reportSpeed(report, 'messages', fastest);
    if (fastest.again) report(WARM, fastest.again.perSecond, '/s');
    report('in flight', best as number, '');
  };
}

/** Reports how many times as fast as the best peer each label is, beside its target if it has one. */
export function againstBestPeer(targets: Record<string, number | null>): (medianOf: MedianOf, report: Report) => void {
  return (medianOf, report) => {
    for (const figure of ['messages', WARM]) {
      const best = Math.max(...PEERS.map(([, label]) => medianOf(label, figure) ?? 0));
      for (const [label, atLeast] of Object.entries(targets)) {
        const speed = medianOf(label, figure);
        if (!speed || !best) continue;
        report(`${label}: ${figure} against the best peer`, speed / best, '×', atLeast ? { atLeast } : undefined);
      }
    }
  };
}
