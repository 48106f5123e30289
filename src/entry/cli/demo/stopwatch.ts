import type { LedgerEntry } from '../../../mock/index.js';
import { summarizeWaits, type Waits } from '../../../simulate/waits.js';
import { ROLES, type Role } from './cast.js';

export interface Errand {
  role: Role;
  question: string | undefined;
  /** Messages that were queued before it. */
  ahead: number;
  /** What those would take at the provider's rate. */
  fifoMs: number;
}

export interface Arrival extends Errand {
  waitMs: number;
}

export interface Tally extends Pick<Role, 'tenant' | 'lane' | 'what'> {
  messages: number;
  measured: Waits;
  computedFifo: Waits;
}

const nowMs = (): number => performance.timeOrigin + performance.now();

/** Times each urgent message from the call that sends it to its arrival at the mock. */
export class Stopwatch {
  readonly arrivals: Arrival[] = [];
  readonly #running = new Map<string, { errand: Errand; startedAtMs: number }>();

  get onTheirWay(): number {
    return this.#running.size;
  }

  start(to: string, errand: Errand): void {
    this.#running.set(to, { errand, startedAtMs: nowMs() });
  }

  noteRequest({ to, atMs, errorCode }: LedgerEntry): void {
    const running = this.#running.get(to);
    // A message that was throttled is still waiting.
    if (!running || errorCode !== undefined) return;
    this.#running.delete(to);
    this.arrivals.push({ ...running.errand, waitMs: atMs - running.startedAtMs });
  }

  tallies(): Tally[] {
    return ROLES.map((role) => {
      const arrivals = this.arrivals.filter((arrival) => arrival.role === role);
      return {
        tenant: role.tenant,
        lane: role.lane,
        what: role.what,
        messages: arrivals.length,
        measured: summarizeWaits(arrivals.map(({ waitMs }) => waitMs)),
        computedFifo: summarizeWaits(arrivals.map(({ fifoMs }) => fifoMs)),
      };
    });
  }
}
