import type { LedgerEntry } from '../../../mock/index.js';
import { summarizeWaits, type Waits } from '../../../simulate/waits.js';
import { type UrgentTraffic, WORKLOADS } from './scenario.js';

export interface TimedMessage {
  workload: UrgentTraffic;
  question: string | undefined;
  /** Messages that were queued before it. */
  ahead: number;
  /** What those would take at the provider's rate. */
  fifoMs: number;
}

export interface TimedArrival extends TimedMessage {
  waitMs: number;
}

export interface TrafficWaits extends Pick<UrgentTraffic, 'tenant' | 'lane' | 'what'> {
  messages: number;
  measured: Waits;
  computedFifo: Waits;
}

const nowMs = (): number => performance.timeOrigin + performance.now();

/** Times each urgent message from the call that sends it to its arrival at the mock. */
export class Stopwatch {
  readonly arrivals: TimedArrival[] = [];
  readonly #running = new Map<string, { message: TimedMessage; startedAtMs: number }>();

  get onTheirWay(): number {
    return this.#running.size;
  }

  start(to: string, message: TimedMessage): void {
    this.#running.set(to, { message, startedAtMs: nowMs() });
  }

  noteRequest({ to, atMs, errorCode }: LedgerEntry): void {
    const running = this.#running.get(to);
    // A message that was throttled is still waiting.
    if (!running || errorCode !== undefined) return;
    this.#running.delete(to);
    this.arrivals.push({ ...running.message, waitMs: atMs - running.startedAtMs });
  }

  tallies(): TrafficWaits[] {
    return WORKLOADS.map((workload) => {
      const arrivals = this.arrivals.filter((arrival) => arrival.workload === workload);
      return {
        tenant: workload.tenant,
        lane: workload.lane,
        what: workload.what,
        messages: arrivals.length,
        measured: summarizeWaits(arrivals.map(({ waitMs }) => waitMs)),
        computedFifo: summarizeWaits(arrivals.map(({ fifoMs }) => fifoMs)),
      };
    });
  }
}
