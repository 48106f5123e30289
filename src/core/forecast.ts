import { type SendWindow, steadyWindow } from './send-window.js';

const DAY_MS = 24 * 3_600_000;

export type Limit = 'number_rate' | 'provider_throttle' | 'account_rate' | 'daily_limit' | 'send_window';

/** People leave an account's rolling day in steps of this size, always late and never early. */
const DAILY_STEP_MS = 10 * 60_000;

export function leavesTheDayAtMs(sentAtMs: number): number {
  return Math.ceil((sentAtMs + DAY_MS) / DAILY_STEP_MS) * DAILY_STEP_MS;
}

/** What one campaign has left to send in one time zone. */
export interface Backlog {
  campaign: number;
  number: string;
  tenant: string;
  weight: number;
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
}

export interface Projection {
  finishesAtMs: number;
  willExpire: number;
  /** What accounts for most of the time. */
  limitedBy: Limit;
}

interface Flow extends Backlog {
  /** When its window next opens or closes. */
  windowAt: (atMs: number) => { open: boolean; untilMs: number };
  rowsPerMs: number;
}

/** Less than this is rounding. */
const CRUMB = 1e-3;

/**
 * Plays an account's campaigns forward, from one change of pace to the next, and says how one of them ends.
 * After `maxSteps`, the rest is taken to go at the average pace so far.
 */
export function project(campaign: number, backlogs: Backlog[], capacity: Capacity, nowMs: number, maxSteps: number) {
  const flows = backlogs.map((backlog) => flowOf(backlog, nowMs));
  const own = flows.filter((flow) => flow.campaign === campaign);
  const { fromMs, deadlineMs, number } = own[0] as Flow;
  const startMs = Math.max(nowMs, fromMs);
  const total = sum(own, ({ rows }) => rows);
  const day = new RollingDay(capacity);
  const spentMs = new Map<Limit, number>([[capacity.numbers.get(number)?.limit ?? 'number_rate', 0]]);

  let atMs = nowMs;
  let left = total;
  for (let step = 0; left > CRUMB && atMs < deadlineMs && (step < maxSteps || atMs <= startMs); step++) {
    const hasRoom = day.roomAt(atMs) > CRUMB;
    const { awake, untilMs } = awakeAt(flows, atMs);
    const moving = awake.filter((flow) => hasRoom || !flow.countsTowardsDay);
    const accountBinds = shareRates(moving, capacity);
    const drainMs = moving.reduce((least, flow) => Math.min(least, flow.rows / flow.rowsPerMs), Infinity);
    const countedPerMs = sum(moving, (flow) => (flow.countsTowardsDay ? flow.rowsPerMs : 0));
    const forMs = Math.max(1, Math.min(untilMs - atMs, drainMs, day.steadyForMs(countedPerMs, atMs)));

    for (const flow of moving) flow.rows = Math.max(0, flow.rows - flow.rowsPerMs * forMs);
    day.add(countedPerMs * forMs, atMs);
    const isOwn = (flow: Flow): boolean => flow.campaign === campaign;
    const rateLimit = accountBinds ? 'account_rate' : (capacity.numbers.get(number)?.limit ?? 'number_rate');
    const limit = moving.some(isOwn) ? rateLimit : awake.some(isOwn) ? 'daily_limit' : 'send_window';
    if (atMs >= startMs) spentMs.set(limit, (spentMs.get(limit) ?? 0) + forMs);
    atMs += forMs;
    left = sum(own, ({ rows }) => rows);
  }

  const rowsPerMs = (total - left) / Math.max(1, atMs - startMs);
  const endMs = left > CRUMB ? atMs + left / rowsPerMs : atMs;
  return {
    finishesAtMs: Math.round(Math.min(endMs, deadlineMs)),
    willExpire: Math.max(0, Math.round(left - rowsPerMs * Math.max(0, deadlineMs - atMs))),
    limitedBy: [...spentMs].reduce((most, each) => (each[1] > most[1] ? each : most))[0],
  } satisfies Projection;
}

function flowOf(backlog: Backlog, nowMs: number): Flow {
  const { window, fromMs } = backlog;
  const windowAt = window
    ? steadyWindow(window.hours, window.timeZone, Math.max(nowMs, fromMs))
    : () => ({ open: true, untilMs: Infinity });
  return { ...backlog, windowAt, rowsPerMs: 0 };
}

/** The flows that the clock allows, and until when that holds. */
function awakeAt(flows: Flow[], atMs: number): { awake: Flow[]; untilMs: number } {
  const awake: Flow[] = [];
  let untilMs = Infinity;
  for (const flow of flows) {
    if (flow.rows === 0 || atMs >= flow.deadlineMs) continue;
    const state = atMs < flow.fromMs ? { open: false, untilMs: flow.fromMs } : flow.windowAt(atMs);
    if (state.open) awake.push(flow);
    untilMs = Math.min(untilMs, state.untilMs, flow.deadlineMs);
  }
  return { awake, untilMs };
}

/** As the scheduler does: a number's rate to tenants by weight, then evenly. Says whether the account's rate binds. */
function shareRates(moving: Flow[], { numbers, accountRate }: Capacity): boolean {
  for (const [number, onNumber] of groupsOf(moving, 'number')) {
    const tenants = [...groupsOf(onNumber, 'tenant').values()];
    const perWeight = (numbers.get(number)?.rate ?? 0) / 1000 / sum(tenants, ([first]) => first?.weight ?? 0);
    for (const flows of tenants) for (const flow of flows) flow.rowsPerMs = (perWeight * flow.weight) / flows.length;
  }
  const excess = (sum(moving, ({ rowsPerMs }) => rowsPerMs) * 1000) / accountRate;
  if (excess > 1) for (const flow of moving) flow.rowsPerMs /= excess;
  return excess > 1;
}

class RollingDay {
  private readonly usage: Capacity['dailyUsage'];
  private room: number;

  constructor({ dailyAllowance, dailyUsage }: Capacity) {
    this.usage = dailyUsage.map(([leavesAtMs, people]) => [leavesAtMs, people]);
    this.room = dailyAllowance - sum(dailyUsage, ([, people]) => people);
  }

  roomAt(atMs: number): number {
    while ((this.usage[0]?.[0] ?? Infinity) <= atMs) this.room += this.usage.shift()?.[1] ?? 0;
    return this.room;
  }

  /** How long until the room is used up, or changes. */
  steadyForMs(peoplePerMs: number, atMs: number): number {
    if (this.room === Infinity) return Infinity;
    if (peoplePerMs === 0) return (this.usage[0]?.[0] ?? Infinity) - atMs;
    return Math.min(this.room / peoplePerMs, DAILY_STEP_MS - (atMs % DAILY_STEP_MS));
  }

  add(people: number, atMs: number): void {
    if (people === 0 || this.room === Infinity) return;
    this.room -= people;
    this.usage.push([leavesTheDayAtMs(atMs + 1), people]);
  }
}

function groupsOf(flows: Flow[], field: 'number' | 'tenant'): Map<string, Flow[]> {
  const groups = new Map<string, Flow[]>();
  for (const flow of flows) if (!groups.get(flow[field])?.push(flow)) groups.set(flow[field], [flow]);
  return groups;
}

function sum<Item>(items: Item[], amountOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}
