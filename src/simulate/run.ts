import { Alarm, Alarms } from '../core/scheduler/alarms.js';
import type { Budget } from '../core/scheduler/budget.js';
import type { LaneRules } from '../core/scheduler/lane-round.js';
import type { Stream, Turn, TurnReason } from '../core/scheduler/parts.js';
import { Ring } from '../core/scheduler/ring.js';
import { Scheduler } from '../core/scheduler/scheduler.js';
import type { Portion } from '../core/settings.js';
import type { Lane } from '../core/words.js';

const READ_AHEAD = 32;

export interface Setup extends LaneRules {
  slots: number;
  tenants: { name: string; weight: number }[];
  /** Numbers that name no account share one without a rate. */
  accounts?: { name: string; rate: number | undefined }[];
  numbers: { name: string; account?: string; rate: number; reserve: Portion; latencyMs: number }[];
  /** For comparison: each number sends in order of arrival, whatever the lane or tenant. */
  fifo?: boolean;
}

/** Some messages that arrive together. */
export interface Work {
  tenant: string;
  number: string;
  lane: Lane;
  /** A campaign's name. Without one, they are the tenant's single messages. */
  campaign?: string;
  count: number;
  cost?: number;
}

export interface Sent {
  work: Work;
  /** Its position in that work, from 0. */
  index: number;
  queuedAtMs: number;
  atMs: number;
  why: TurnReason;
}

/** Messages are counted and not listed, so a campaign of any size takes no memory. */
interface Backlog {
  stream: Stream;
  runs: Ring<{ work: Work; queuedAtMs: number; taken: number }>;
}

/** The real scheduler on a virtual clock, with a store that takes no time and a provider that takes everything. */
export class Simulation {
  readonly scheduler: Scheduler;
  nowMs = 0;
  private readonly events = new Alarms();
  private readonly backlogs = new Map<string, Backlog>();
  private readonly byStream = new Map<Stream, Backlog>();
  private readonly latencies: Map<string, number>;
  /** The limiters' reservoirs. */
  private readonly reservoirs = new Map<Budget, { left: number; refillAtMs: number; isAsking: boolean }>();

  constructor(
    private readonly setup: Setup,
    private readonly onSent: (sent: Sent) => void,
  ) {
    const { slots, tenants, accounts = [], numbers, fifo } = setup;
    this.scheduler = new Scheduler(setup, slots);
    for (const tenant of [...tenants, { name: '', weight: 1 }]) this.scheduler.setTenant(tenant);
    for (const account of [...accounts, { name: '', rate: undefined }]) this.scheduler.setAccount(account, 0);
    for (const { account = '', reserve, ...number } of numbers) {
      this.scheduler.setNumber({ ...number, account, reserve: fifo ? { count: 0 } : reserve }, 0);
    }
    this.scheduler.setRules(setup, slots, fifo ? 1 : numbers.length);
    this.latencies = new Map(numbers.map(({ name, latencyMs }) => [name, latencyMs]));
  }

  enqueue(work: Work): void {
    if (work.count <= 0) return;
    const backlog = this.backlogOf(work);
    backlog.runs.add({ work, queuedAtMs: this.nowMs, taken: 0 });
    this.refill(backlog);
  }

  at(atMs: number, happen: () => void): void {
    this.events.set(new Alarm(happen), atMs);
  }

  /** With `Infinity`, runs until nothing is left to happen. */
  advance(durationMs: number): void {
    const endMs = this.nowMs + durationMs;
    for (;;) {
      this.events.runDue(this.nowMs);
      this.step();
      const nextMs = Math.max(this.nowMs, Math.min(this.events.nextMs, this.scheduler.nextWakeMs));
      if (nextMs > endMs || nextMs === Infinity) break;
      this.nowMs = nextMs;
    }
    if (endMs < Infinity) this.nowMs = endMs;
  }

  private step(): void {
    for (let turn = this.scheduler.next(this.nowMs); turn; turn = this.scheduler.next(this.nowMs)) this.send(turn);
    for (const budget of this.scheduler.wantGrants) this.askFor(budget);
    this.scheduler.wantGrants.clear();
  }

  private askFor(budget: Budget): void {
    const reservoir = this.reservoirs.get(budget) ?? { left: 0, refillAtMs: 0, isAsking: false };
    this.reservoirs.set(budget, reservoir);
    if (reservoir.isAsking) return;
    reservoir.isAsking = true;
    this.at(reservoir.left >= budget.grantSize ? this.nowMs : Math.max(this.nowMs, reservoir.refillAtMs), () => {
      if (this.nowMs >= reservoir.refillAtMs) {
        reservoir.left = budget.perSecond;
        reservoir.refillAtMs = (Math.floor(this.nowMs / 1000) + 1) * 1000;
      }
      reservoir.left -= budget.grantSize;
      reservoir.isAsking = false;
      budget.grant(budget.grantSize);
    });
  }

  private send(turn: Turn): void {
    const backlog = this.byStream.get(turn.stream) as Backlog;
    const run = backlog.runs.first() as NonNullable<ReturnType<Backlog['runs']['first']>>;
    const index = run.taken++;
    if (run.taken === run.work.count) backlog.runs.take();
    this.refill(backlog);
    this.scheduler.wrote(turn, this.nowMs);
    this.at(this.nowMs + (this.latencies.get(run.work.number) ?? 0), () => this.scheduler.finish(turn, this.nowMs));
    this.onSent({ work: run.work, index, queuedAtMs: run.queuedAtMs, atMs: this.nowMs, why: turn.why });
  }

  private refill({ stream, runs }: Backlog): void {
    const run = runs.first();
    if (!run || stream.heads.length > 0) return;
    const head = { id: 0, cost: run.work.cost ?? 1 };
    this.scheduler.offer(stream, Array(Math.min(READ_AHEAD, run.work.count - run.taken)).fill(head), this.nowMs);
  }

  private backlogOf(work: Work): Backlog {
    const { tenant, lane, campaign } = this.setup.fifo
      ? ({ tenant: '', lane: 'critical', campaign: '' } as const)
      : work;
    const name = JSON.stringify([tenant, work.number, lane, campaign]);
    const known = this.backlogs.get(name);
    if (known) return known;
    const stream = this.scheduler.openStream({ id: this.backlogs.size, tenant, number: work.number, lane });
    const backlog: Backlog = { stream, runs: new Ring() };
    this.backlogs.set(name, backlog);
    this.byStream.set(stream, backlog);
    return backlog;
  }
}
