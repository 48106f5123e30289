import { DAILY_STEP_MS, leavesTheDayAtMs } from './admission/limits.js';
import { groupBy, increase, sum } from './collections.js';
import { type SendWindow, windowAt } from './send-window.js';

export const LIMITS = [
  'number_rate',
  'provider_throttle',
  'account_rate',
  'daily_limit',
  'quota',
  'send_window',
] as const;
export type Limit = (typeof LIMITS)[number];

/** What one campaign has left to send in one time zone. */
export interface CampaignBacklog {
  campaign: number;
  number: string;
  tenant: string;
  weight: number;
  /** In messages a second, where they are set. */
  campaignRate?: number | undefined;
  tenantRate?: number | undefined;
  rows: number;
  fromMs: number;
  deadlineMs: number;
  window: { hours: SendWindow; timeZone: string } | undefined;
  countsTowardsDay: boolean;
}

/** What an account can send. Rates are bulk's part, in messages a second. */
export interface Capacity {
  numbers: Map<string, { rate: number; limit: Limit }>;
  accountRate: number;
  dailyAllowance: number;
  /** The people in its rolling day, earliest first. */
  dailyUsage: [leavesAtMs: number, people: number][];
  /** The day of the tenant whose campaign is forecast. */
  quota?: { allowance: number; usage: Capacity['dailyUsage'] };
}

export interface Projection {
  finishesAtMs: number;
  willExpire: number;
  /** What accounts for most of the time. */
  limitedBy: Limit;
}

interface Flow extends CampaignBacklog {
  /** Whether its schedule lets it send, and until when that holds. */
  schedule: { open: boolean; untilMs: number };
  rowsPerMs: number;
  limit: Limit;
}

type Group = [Flow, ...Flow[]];

/** Fewer rows than this are a rounding error. */
const EPSILON = 1e-3;

/**
 * Plays an account's campaigns forward, from one change of pace to the next, and says how one of them ends.
 * After `maxSteps`, the rest is taken to go at the average pace so far.
 */
export function project(
  campaign: number,
  backlogs: CampaignBacklog[],
  capacity: Capacity,
  nowMs: number,
  maxSteps: number,
) {
  const flows = backlogs.map(flowOf);
  const own = flows.filter((flow) => flow.campaign === campaign);
  const { fromMs, deadlineMs, number, tenant } = own[0] as Flow;
  const startMs = Math.max(nowMs, fromMs);
  const total = sum(own, ({ rows }) => rows);
  const { dailyAllowance, dailyUsage, quota = { allowance: Infinity, usage: [] } } = capacity;
  const days = [
    new ProjectedDay('daily_limit', dailyAllowance, dailyUsage, (flow) => flow.countsTowardsDay),
    new ProjectedDay('quota', quota.allowance, quota.usage, (flow) => flow.tenant === tenant),
  ];
  const spentMs = new Map<Limit, number>([[capacity.numbers.get(number)?.limit ?? 'number_rate', 0]]);

  let atMs = nowMs;
  let left = total;
  let hasBegun = false;
  for (let step = 0; left > EPSILON && atMs < deadlineMs && (step < maxSteps || !hasBegun); step++) {
    // With no steps left for what comes before its start, that is left out.
    if (step >= maxSteps) atMs = Math.max(atMs, startMs);
    hasBegun = atMs >= startMs;
    const fullDays = days.filter((day) => day.roomAt(atMs) <= EPSILON);
    const { awake, untilMs } = awakeAt(flows, atMs);
    const moving = awake.filter((flow) => !fullDays.some((day) => day.counts(flow)));
    shareRates(moving, capacity);
    const drainMs = moving.reduce((least, flow) => Math.min(least, flow.rows / flow.rowsPerMs), Infinity);
    const forMs = Math.max(1, Math.min(untilMs - atMs, drainMs, ...days.map((day) => day.steadyForMs(moving, atMs))));

    for (const flow of moving) flow.rows = Math.max(0, flow.rows - flow.rowsPerMs * forMs);
    for (const day of days) day.add(moving, forMs, atMs);
    const isOwn = (flow: Flow): boolean => flow.campaign === campaign;
    const limit =
      moving.find(isOwn)?.limit ?? (awake.some(isOwn) ? (fullDays.at(-1) as ProjectedDay).limit : 'send_window');
    if (hasBegun) increase(spentMs, limit, forMs);
    atMs += forMs;
    left = sum(own, ({ rows }) => rows);
  }

  const rowsPerMs = (total - left) / Math.max(1, atMs - startMs);
  const endMs = left > EPSILON ? atMs + left / rowsPerMs : atMs;
  return {
    finishesAtMs: Math.round(Math.min(endMs, deadlineMs)),
    willExpire: Math.max(0, Math.round(left - rowsPerMs * Math.max(0, deadlineMs - atMs))),
    limitedBy: [...spentMs].reduce((most, each) => (each[1] > most[1] ? each : most))[0],
  } satisfies Projection;
}

function flowOf(backlog: CampaignBacklog): Flow {
  return { ...backlog, schedule: { open: false, untilMs: backlog.fromMs }, rowsPerMs: 0, limit: 'number_rate' };
}

/** The flows that the clock allows, and until when that holds. */
function awakeAt(flows: Flow[], atMs: number): { awake: Flow[]; untilMs: number } {
  const awake: Flow[] = [];
  let untilMs = Infinity;
  for (const flow of flows) {
    if (flow.rows === 0 || atMs >= flow.deadlineMs) continue;
    const { window } = flow;
    if (atMs >= flow.schedule.untilMs)
      flow.schedule = window ? windowAt(window.hours, window.timeZone, atMs) : { open: true, untilMs: Infinity };
    if (flow.schedule.open) awake.push(flow);
    untilMs = Math.min(untilMs, flow.schedule.untilMs, flow.deadlineMs);
  }
  return { awake, untilMs };
}

/** As the scheduler does: an account's rate goes evenly to its numbers, theirs to tenants by weight, and theirs to campaigns. */
function shareRates(moving: Flow[], { numbers, accountRate }: Capacity): void {
  const paces = pacesOf(moving);
  const paceOf = ([{ campaign }]: Group): number => paces.get(campaign) as number;
  const wantOf = (flows: Group): number => sum(groupsOf(flows, 'campaign'), paceOf);
  const capacityOf = ([{ number }]: Group) => numbers.get(number) ?? { rate: 0, limit: 'number_rate' as const };
  const useOf = (onNumber: Group): number => Math.min(capacityOf(onNumber).rate, wantOf(onNumber));
  for (const [onNumber, rate] of divide(accountRate, groupsOf(moving, 'number'), evenly, useOf)) {
    const limit = rate < useOf(onNumber) - EPSILON ? 'account_rate' : capacityOf(onNumber).limit;
    for (const [tenant, ofTenant] of divide(rate, groupsOf(onNumber, 'tenant'), ([first]) => first.weight, wantOf)) {
      for (const [flows, own] of divide(ofTenant, groupsOf(tenant, 'campaign'), evenly, paceOf)) {
        for (const flow of flows) {
          flow.rowsPerMs = own / 1000 / flows.length;
          flow.limit = own > paceOf(flows) - EPSILON ? 'quota' : limit;
        }
      }
    }
  }
}

/** By campaign: its own rate, or its part of its tenant's, which holds over all numbers. */
function pacesOf(moving: Flow[]): Map<number, number> {
  const rateOf = ([{ campaignRate = Infinity }]: Group): number => campaignRate;
  const paces = new Map<number, number>();
  for (const tenant of groupsOf(moving, 'tenant')) {
    const [{ tenantRate }] = tenant;
    const campaigns = groupsOf(tenant, 'campaign');
    if (tenantRate === undefined) for (const flows of campaigns) paces.set(flows[0].campaign, rateOf(flows));
    else for (const [flows, pace] of divide(tenantRate, campaigns, evenly, rateOf)) paces.set(flows[0].campaign, pace);
  }
  return paces;
}

const evenly = (): number => 1;

/** Weighted max-min fairness: what one group does not want goes to the others. */
function divide(rate: number, groups: Group[], weightOf: (group: Group) => number, wantOf: (group: Group) => number) {
  const claims = groups.map((group) => ({ group, weight: weightOf(group), want: wantOf(group) }));
  let left = rate;
  let weights = sum(claims, ({ weight }) => weight);
  return claims
    .sort((a, b) => a.want / a.weight - b.want / b.weight || 0)
    .map(({ group, weight, want }): [Group, number] => {
      const share = Math.min(want, (left * weight) / weights);
      left -= share;
      weights -= weight;
      return [group, share];
    });
}

class ProjectedDay {
  private readonly usage: Capacity['dailyUsage'];
  private room: number;

  constructor(
    readonly limit: Limit,
    allowance: number,
    usage: Capacity['dailyUsage'],
    readonly counts: (flow: Flow) => boolean,
  ) {
    this.usage = [...usage];
    this.room = allowance - sum(usage, ([, people]) => people);
  }

  roomAt(atMs: number): number {
    while ((this.usage[0]?.[0] ?? Infinity) <= atMs) this.room += this.usage.shift()?.[1] ?? 0;
    return this.room;
  }

  /** How long until the room is used up, or changes. */
  steadyForMs(moving: Flow[], atMs: number): number {
    if (this.room === Infinity) return Infinity;
    const peoplePerMs = this.usePerMs(moving);
    if (peoplePerMs === 0) return (this.usage[0]?.[0] ?? Infinity) - atMs;
    return Math.min(this.room / peoplePerMs, DAILY_STEP_MS - (atMs % DAILY_STEP_MS));
  }

  add(moving: Flow[], forMs: number, atMs: number): void {
    const people = this.room === Infinity ? 0 : this.usePerMs(moving) * forMs;
    if (people === 0) return;
    this.room -= people;
    this.usage.push([leavesTheDayAtMs(atMs + 1), people]);
  }

  private usePerMs(moving: Flow[]): number {
    return sum(moving, (flow) => (this.counts(flow) ? flow.rowsPerMs : 0));
  }
}

function groupsOf(flows: Flow[], field: 'number' | 'tenant' | 'campaign'): Group[] {
  return [...groupBy(flows, (flow) => flow[field]).values()];
}
