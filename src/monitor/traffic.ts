import { increase } from '../core/collections.js';
import type { StreamKey } from '../core/scheduler/parts.js';
import { isoTime } from '../core/time.js';
import { type Lane, perLane } from '../core/words.js';
import type { FailureCount } from './queries/failures.js';
import type { HistoryPoint } from './schemas/status.js';
import { mergeInto, quantileMs, type Sketch } from './sketch.js';

const HISTORY_SECONDS = 120;
const WAIT_SECONDS = 10;
const RATE_SECONDS = 3;
/** Beyond the last few seconds, only this many flows of each are kept. */
const FLOWS_IN_HISTORY = 200;
/** Stands for all tenants together. No tenant can have this name. */
const ALL = '';

interface Tally {
  sent: number;
  waits: Sketch;
}

/** What one stream did in one second. */
export interface Flow extends Tally, Omit<StreamKey, 'id'> {
  throttles: number;
  failures?: FailureCount[];
}

interface Second {
  flows: Flow[];
  lanes: Record<Lane, Tally>;
}

const noTally = (): Tally => ({ sent: 0, waits: [] });

/** What the whole cluster has sent, second by second. `tenant` narrows an answer to that tenant's own traffic. */
export class Traffic {
  private readonly seconds = new Map<number, Second>();
  private readonly sent = new Map<string, Record<Lane, number>>();
  private readonly throttles = new Map<string, number>();

  /** `lagSeconds` is how late the flows of a second may arrive. */
  constructor(private readonly lagSeconds: number) {}

  /** Each flow is added once, when its second is over. */
  add(second: number, flows: Flow[]): void {
    const known = this.seconds.get(second) ?? { flows: [], lanes: perLane(noTally) };
    this.seconds.set(second, known);
    for (const flow of flows) {
      known.flows.push(flow);
      addUp(known.lanes[flow.lane], flow);
      this.count(ALL, flow);
      if (flow.tenant !== ALL) this.count(flow.tenant, flow);
    }
  }

  forgetOld(nowSecond: number): void {
    for (const [second, known] of this.seconds) {
      if (second < nowSecond - HISTORY_SECONDS - this.lagSeconds) this.seconds.delete(second);
      else if (second < nowSecond - WAIT_SECONDS) known.flows = busiest(known.flows, FLOWS_IN_HISTORY);
    }
  }

  /** `open` are this node's flows of the second that is not over yet. */
  lane(lane: Lane, tenant: string | undefined, nowSecond: number, open: Flow[]) {
    const recent = sumOf(open, lane, tenant);
    const sent = (this.sent.get(tenant ?? ALL)?.[lane] ?? 0) + recent.sent;
    for (let ago = 0; ago <= WAIT_SECONDS; ago += 1) addUp(recent, this.tallyOf(nowSecond - ago, lane, tenant));
    const lately = this.wholeSeconds(nowSecond, RATE_SECONDS).map((second) => this.tallyOf(second, lane, tenant).sent);
    return { sent, sentPerSecond: lately.reduce((sum, count) => sum + count) / RATE_SECONDS, ...quantilesOf(recent) };
  }

  history(tenant: string | undefined, nowSecond: number): HistoryPoint[] {
    return this.wholeSeconds(nowSecond, HISTORY_SECONDS).map((second) => ({
      at: isoTime(second * 1000),
      lanes: perLane((lane) => {
        const tally = this.tallyOf(second, lane, tenant);
        return { sentPerSecond: tally.sent, ...quantilesOf(tally) };
      }),
    }));
  }

  /** Messages a second, for each tenant or number that has sent lately. */
  ratesBy(part: 'tenant' | 'number', tenant: string | undefined, nowSecond: number): Map<string, number> {
    const rates = new Map<string, number>();
    for (const second of this.wholeSeconds(nowSecond, RATE_SECONDS)) {
      for (const flow of this.seconds.get(second)?.flows ?? [])
        if (isOf(flow, tenant)) increase(rates, flow[part], flow.sent / RATE_SECONDS);
    }
    return rates;
  }

  throttlesOn(number: string, tenant: string | undefined, open: Flow[]): number {
    const latest = open.filter((flow) => flow.number === number && isOf(flow, tenant));
    return latest.reduce((sum, flow) => sum + flow.throttles, this.throttles.get(`${tenant ?? ALL} ${number}`) ?? 0);
  }

  private count(whose: string, { lane, number, sent, throttles }: Flow): void {
    const totals = this.sent.get(whose);
    if (totals) totals[lane] += sent;
    else
      this.sent.set(
        whose,
        perLane((each) => (each === lane ? sent : 0)),
      );
    if (throttles > 0) increase(this.throttles, `${whose} ${number}`, throttles);
  }

  private wholeSeconds(nowSecond: number, count: number): number[] {
    return Array.from({ length: count }, (_, index) => nowSecond - this.lagSeconds - count + index);
  }

  private tallyOf(second: number, lane: Lane, tenant: string | undefined): Tally {
    const known = this.seconds.get(second);
    return known && tenant === undefined ? known.lanes[lane] : sumOf(known?.flows ?? [], lane, tenant);
  }
}

export function newFlow({ tenant, number, lane }: Omit<StreamKey, 'id'>): Flow {
  return { tenant, number, lane, sent: 0, throttles: 0, waits: [] };
}

/** The failing and the busiest flows. The others are merged into one a lane, of no tenant or number, so that the totals hold. */
export function busiest(flows: Flow[], most: number): Flow[] {
  if (flows.length <= most) return flows;
  const sorted = flows.toSorted((a, b) => Number(!a.failures) - Number(!b.failures) || b.sent - a.sent);
  const rest = perLane((lane) => newFlow({ tenant: ALL, number: '', lane }));
  const merged = Object.values(rest);
  for (const flow of sorted.splice(most - merged.length)) addUp(rest[flow.lane], flow);
  return [...sorted, ...merged];
}

export function isOf(thing: { tenant: string }, tenant: string | undefined): boolean {
  return tenant === undefined || thing.tenant === tenant;
}

function sumOf(flows: Flow[], lane: Lane, tenant: string | undefined): Tally {
  const sum = noTally();
  for (const flow of flows) if (flow.lane === lane && isOf(flow, tenant)) addUp(sum, flow);
  return sum;
}

function addUp(sum: Tally, { sent, waits }: Tally): void {
  sum.sent += sent;
  mergeInto(sum.waits, waits);
}

function quantilesOf({ waits }: Tally): { waitP50Ms: number | null; waitP99Ms: number | null } {
  return { waitP50Ms: quantileMs(waits, 0.5), waitP99Ms: quantileMs(waits, 0.99) };
}
