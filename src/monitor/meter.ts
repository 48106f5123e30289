import { increase } from '../core/collections.js';
import type { Outcome } from '../core/outcome.js';
import type { Turn } from '../core/scheduler/parts.js';
import { perLane } from '../core/words.js';
import type { FlightObserver } from '../dispatch/dispatcher.js';
import type { Clock } from '../runtime/clock.js';
import type { StreamFailures } from './queries/failures.js';
import { addWait } from './sketch.js';
import { SlotTime } from './slot-time.js';
import type { StreamWatch } from './stream-watch.js';
import { type Flow, newFlow } from './traffic.js';

/** The upper bounds of the wait histogram's buckets. */
export const WAIT_BOUNDS_MS = [
  ...[1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2000, 5000, 10_000, 30_000],
  ...[60_000, 600_000, 3_600_000, 21_600_000, Infinity],
];

/** All that is done for each message: plain counters, of this node alone. */
export class Meter implements FlightObserver {
  readonly slotTime = new SlotTime();
  readonly waits = perLane(() => ({ buckets: WAIT_BOUNDS_MS.map(() => 0), sumMs: 0 }));
  readonly outcomes = perLane(() => new Map<Outcome['kind'], number>());
  /** By number. */
  readonly throttles = new Map<string, number>();
  private readonly open = new Map<object | number, Flow>();
  private second = 0;
  private secondEndsAtMs = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly watch: StreamWatch,
    private readonly secondEnded: (second: number, flows: Flow[]) => void,
  ) {}

  began(turn: Turn, waitMs: number, nowMs: number): void {
    this.slotTime.committed(turn.atMs, nowMs);
    if (turn.probes.length > 0) this.watch.wasHeld(turn, waitMs);
    addWait(this.flowOf(turn, nowMs).waits, waitMs);
    const waits = this.waits[turn.stream.key.lane];
    let bucket = 0;
    while (waitMs > (WAIT_BOUNDS_MS[bucket] as number)) bucket += 1;
    waits.buckets[bucket] = (waits.buckets[bucket] as number) + 1;
    waits.sumMs += waitMs;
  }

  wrote(nowMs: number): void {
    this.slotTime.wrote(nowMs);
  }

  ended(turn: Turn, outcome: Outcome, nowMs: number): void {
    const { lane, number } = turn.stream.key;
    this.slotTime.ended(turn.written, nowMs);
    if (outcome.kind === 'held') this.watch.wasHeld(turn);
    else this.watch.gotThrough(turn);
    increase(this.outcomes[lane], outcome.kind);
    if (outcome.kind === 'accepted') this.flowOf(turn, nowMs).sent += 1;
    if (outcome.kind !== 'throttled') return;
    this.flowOf(turn, nowMs).throttles += 1;
    increase(this.throttles, number);
  }

  failed({ key, failure }: StreamFailures): void {
    this.roll(this.clock.elapsedMs());
    const flow = this.open.get(key.id) ?? { ...newFlow(key), failures: [] };
    const same = flow.failures?.find(([reason, , acceptedIn]) => reason === failure[0] && acceptedIn === failure[2]);
    if (same) same[1] += failure[1];
    else flow.failures?.push(failure);
    this.open.set(key.id, flow);
  }

  /** The notice of it does not say whose message it was. */
  throttledByWebhook(number: string): void {
    this.roll(this.clock.elapsedMs());
    const flow = { ...newFlow({ tenant: '', number, lane: 'bulk' }), throttles: 1 };
    this.open.set(flow, flow);
    increase(this.throttles, number);
  }

  /** The second that is not over yet, counted from 1970, and its flows so far. */
  now(): { second: number; flows: Flow[] } {
    this.roll(this.clock.elapsedMs());
    return { second: this.second, flows: [...this.open.values()] };
  }

  private flowOf({ stream }: Turn, nowMs: number): Flow {
    this.roll(nowMs);
    let flow = this.open.get(stream.queue);
    if (!flow) {
      flow = newFlow(stream.key);
      this.open.set(stream.queue, flow);
    }
    return flow;
  }

  private roll(nowMs: number): void {
    if (nowMs < this.secondEndsAtMs) return;
    if (this.open.size > 0) this.secondEnded(this.second, [...this.open.values()]);
    this.open.clear();
    this.second = Math.max(this.second + 1, Math.floor(this.clock.nowMs() / 1000));
    this.secondEndsAtMs = this.clock.elapsedAt((this.second + 1) * 1000);
  }
}
