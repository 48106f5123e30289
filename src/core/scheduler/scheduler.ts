import type { HeldNumber } from '../hold.js';
import type { AccountSettings, NumberSettings } from '../settings.js';
import { LANES, type Lane, perLane, type WaitReason } from '../words.js';
import { AccountScheduler } from './account-scheduler.js';
import { Alarm, Alarms } from './alarms.js';
import type { Budget } from './budget.js';
import { FairHeap } from './fair-heap.js';
import { BIT, LaneRound, type LaneRules, type LaneSet } from './lane-round.js';
import { NumberScheduler, type SharedState } from './number-scheduler.js';
import { Pacer } from './pacer.js';
import { type Head, Stream, type StreamKey, TenantLane, TenantQueue, type Turn, type TurnReason } from './parts.js';
import { UniqueRing } from './ring.js';
import { SECOND_MS } from './sliding-second.js';
import { type SlotLimits, SlotUse, slotLimits } from './slots.js';

const FORGET_PACER_MS = 60_000;

/**
 * Decides who gets the next slot, in two stages, so that the shares hold on whichever resource is scarce.
 *
 * 1. Each number assigns tokens to its queues (see NumberScheduler).
 * 2. A free slot goes to a queue that holds a token: by lane, then tenant, then that tenant's numbers, then streams.
 *
 * While slots are free, a number assigns one token at a time and it is used at once, so the number's order decides.
 * When slots run out, every queue is assigned a token, and the second stage decides.
 */
export class Scheduler {
  readonly slots = new SlotUse();
  readonly numbers = new Map<string, NumberScheduler>();
  readonly accounts = new Map<string, AccountScheduler>();
  private readonly tenants = new Map<string, Record<Lane, TenantLane>>();
  private readonly campaigns = new Map<number, Pacer>();
  private readonly ready = perLane(() => new FairHeap<TenantLane>());
  /** Numbers and accounts that assigned a token when last asked, and may have more. */
  private readonly mayHaveMore: SharedState['dirty'] = new UniqueRing();
  private readonly shared: SharedState;
  private readonly round: LaneRound;
  private limits: SlotLimits;

  constructor(rules: LaneRules, slots: number) {
    this.limits = slotLimits(slots, rules.lanes);
    this.shared = {
      rules: { policy: rules.policy, lanes: rules.lanes },
      alarms: new Alarms(),
      numberLimits: this.limits,
      dirty: new UniqueRing(),
      wantGrants: new Set(),
      onToken: (queue) => this.awaitSlot(queue),
    };
    this.round = new LaneRound(this.shared.rules);
  }

  get slotCount(): number {
    return this.limits.critical;
  }

  get nextWakeMs(): number {
    return this.shared.alarms.nextMs;
  }

  /** The budgets whose limiter should be asked for a grant. The caller empties it. */
  get wantGrants(): Set<Budget> {
    return this.shared.wantGrants;
  }

  setRules({ policy, lanes }: LaneRules, slots: number, numberCount: number): void {
    // One number whose requests hang must leave slots for the others.
    const perNumber = numberCount > 1 ? Math.max(1, Math.floor(slots * 0.75)) : slots;
    const { rules, numberLimits } = this.shared;
    const hasSameSlots = slots === this.slotCount && perNumber === numberLimits.critical;
    // Adding one tenant must not touch ten thousand numbers.
    if (hasSameSlots && policy === rules.policy && lanes === rules.lanes) return;
    Object.assign(rules, { policy, lanes });
    this.limits = slotLimits(slots, lanes);
    this.shared.numberLimits = slotLimits(perNumber, lanes);
    for (const number of this.numbers.values()) number.markDirty();
  }

  /** `rate` is for its bulk messages, over all its numbers. */
  setTenant({ name, weight, rate }: { name: string; weight: number; rate?: number | undefined }): void {
    const lanes = this.tenants.get(name) ?? perLane(() => new TenantLane());
    for (const lane of LANES) lanes[lane].weight = weight;
    if (rate !== undefined) lanes.bulk.pacer ??= this.newPacer();
    lanes.bulk.pacer?.setRate(rate);
    this.tenants.set(name, lanes);
  }

  setAccount({ name, rate }: Pick<AccountSettings, 'name' | 'rate'>, nowMs: number): void {
    const account = this.accounts.get(name) ?? new AccountScheduler(this.shared);
    account.isRemoved = false;
    account.setRate(rate, nowMs);
    this.accounts.set(name, account);
  }

  setNumber(settings: HeldNumber & Pick<NumberSettings, 'rate' | 'reserve'>, nowMs: number): void {
    const account = this.accounts.get(settings.account) as AccountScheduler;
    const number = this.numbers.get(settings.name) ?? new NumberScheduler(settings, account, this.shared);
    this.leaveAccount(number);
    Object.assign(number, { account, settings, isRemoved: false });
    account.numbers.add(number);
    number.tokens.setRate(settings.rate, settings.reserve, nowMs);
    number.markDirty();
    this.numbers.set(settings.name, number);
  }

  /** All of a campaign's streams share its rate. */
  setCampaignRate(stream: Stream, rate: number | undefined, nowMs: number): void {
    const { campaign = 0 } = stream.key;
    if (rate !== undefined && !this.campaigns.has(campaign)) {
      for (const [id, pacer] of this.campaigns) if (pacer.isReady(nowMs - FORGET_PACER_MS)) this.campaigns.delete(id);
      this.campaigns.set(campaign, stream.pacer ?? this.newPacer());
    }
    stream.pacer = this.campaigns.get(campaign) ?? stream.pacer;
    stream.pacer?.setRate(rate);
  }

  removeTenant(name: string): void {
    this.tenants.delete(name);
  }

  removeAccount(name: string): void {
    const account = this.accounts.get(name);
    if (account) account.isRemoved = true;
    if (account?.numbers.size === 0) this.accounts.delete(name);
  }

  /** It stays while it has requests in flight or in its last second, which would count again were it put back. */
  removeNumber(name: string, nowMs: number): void {
    const number = this.numbers.get(name);
    if (!number) return;
    number.isRemoved = true;
    if (number.slots.total === 0 && number.tokens.usedLastSecond(nowMs) === 0) {
      this.numbers.delete(name);
      this.leaveAccount(number);
      return;
    }
    const again = new Alarm((atMs) => this.numbers.get(name)?.isRemoved && this.removeNumber(name, atMs));
    this.shared.alarms.set(again, nowMs + SECOND_MS);
  }

  openStream(key: StreamKey): Stream {
    const number = this.numbers.get(key.number) as NumberScheduler;
    const tenantLane = (this.tenants.get(key.tenant) as Record<Lane, TenantLane>)[key.lane];
    const queue = number.queues.get(tenantLane) ?? new TenantQueue(number, tenantLane, key.lane);
    number.queues.set(tenantLane, queue);
    return new Stream(key, queue);
  }

  /** Replaces what is known of a stream's front. The heads are due, in order. */
  offer(stream: Stream, heads: readonly Head[], nowMs: number): void {
    stream.heads = heads.toReversed();
    if (heads.length > 0 && stream.place === 'idle') this.enter(stream, nowMs);
  }

  next(nowMs: number): Turn | undefined {
    this.shared.alarms.runDue(nowMs);
    for (;;) {
      this.assignOneEach(nowMs);
      const open = this.lanesWithSlot();
      if (open !== 0) {
        const turn = this.serve(open, nowMs);
        if (turn) return turn;
      } else if (this.mayHaveMore.size > 0) {
        for (let each = this.mayHaveMore.take(); each; each = this.mayHaveMore.take()) this.shared.dirty.add(each);
      } else {
        return undefined;
      }
    }
  }

  /** The turn's request has been written to the provider. */
  wrote(turn: Turn, nowMs: number): void {
    if (turn.written) return;
    turn.written = true;
    const { number } = turn.stream.queue;
    number.tokens.wrote(nowMs);
    turn.token.account?.picker.tokens.wrote(nowMs);
    number.markDirty();
    number.account.markDirty();
  }

  /** Frees the turn's slot. A turn that wrote nothing costs nothing. */
  finish(turn: Turn, nowMs: number): void {
    const { queue } = turn.stream;
    this.slots.byLane[queue.lane] -= 1;
    queue.number.slots.byLane[queue.lane] -= 1;
    queue.number.markDirty();
    if (turn.written) return;
    queue.number.giveBack(turn.token, queue.lane, nowMs);
    this.round.refund(queue.lane);
    this.charge(queue, -turn.cost);
    turn.stream.pacer?.refund();
    queue.tenantLane.pacer?.refund();
  }

  /** What a stream with a head is waiting for now. */
  causeOfWait({ queue, place }: Stream): WaitReason {
    if (place === 'paced') return 'quota';
    return queue.hasToken ? 'slots' : queue.number.blockedBy[queue.lane];
  }

  /** Puts a stream with a head into its queue's rotation, once its campaign's rate and its tenant's allow. */
  private enter(stream: Stream, nowMs: number): void {
    const { queue } = stream;
    if (stream.pacer?.admit(stream, nowMs) === false || queue.tenantLane.pacer?.admit(stream, nowMs) === false) {
      stream.place = 'paced';
      stream.wasPaced = true;
      return;
    }
    stream.place = 'rotation';
    queue.streams.add(stream);
    if (queue.active) return;
    queue.active = true;
    queue.unservedSinceMs = nowMs;
    this.awaitToken(queue);
    if (!queue.ageing || queue.ageing.atMs === Infinity) this.age(queue, nowMs);
  }

  private newPacer(): Pacer {
    return new Pacer(this.shared.alarms, (stream, nowMs) => this.enter(stream, nowMs));
  }

  private leaveAccount(number: NumberScheduler): void {
    number.account.numbers.delete(number);
    if (number.account.isRemoved) this.removeAccount(number.settings.account);
  }

  private assignOneEach(nowMs: number): void {
    const { dirty } = this.shared;
    for (let each = dirty.take(); each; each = dirty.take()) if (each.assignToken(nowMs)) this.mayHaveMore.add(each);
  }

  private lanesWithSlot(): LaneSet {
    let lanes = 0;
    for (const lane of LANES)
      if (this.ready[lane].size > 0 && this.slots.hasRoom(lane, this.limits)) lanes |= BIT[lane];
    return lanes;
  }

  private serve(open: LaneSet, nowMs: number): Turn | undefined {
    let promoted = 0;
    for (const lane of LANES) if (this.ready[lane].hasPromoted) promoted |= BIT[lane];
    const lane = this.round.pick(open, promoted & open);
    const tenantLane = this.ready[lane].take();
    const queue = tenantLane.queues.take() as TenantQueue;
    queue.hasToken = false;

    // Since the token was assigned, a hold or a Retry-After may have begun, or the heads may have been withdrawn.
    const isStopped = queue.number.obstacle(lane, nowMs) || queue.number.tokens.isBlocked(nowMs);
    const stream = isStopped ? undefined : queue.streams.take();
    const turn = stream && this.startTurn(stream, nowMs);
    if (!turn) {
      queue.number.giveBack(queue.token, lane, nowMs);
      this.round.refund(lane);
    }
    queue.active = !queue.streams.isEmpty;
    if (queue.active) this.awaitToken(queue);
    if (tenantLane.queues.size > 0) this.ready[lane].join(tenantLane);
    return turn;
  }

  private startTurn(stream: Stream, nowMs: number): Turn {
    const { queue } = stream;
    const { id, cost } = stream.heads.pop() as Head;
    const probes = queue.number.holdsOn(queue.lane);
    const why = probes.length > 0 ? 'probe' : this.reasonFor(queue);
    const waitedFor = stream.wasPaced ? 'quota' : queue.tokenAtMs < nowMs ? 'slots' : queue.waitedFor;
    for (const held of probes) held.probeAtMs = Infinity;

    stream.pacer?.use(stream, nowMs);
    queue.tenantLane.pacer?.use(stream, nowMs);
    stream.wasPaced = false;
    stream.place = 'idle';
    if (stream.heads.length > 0) this.enter(stream, nowMs);
    queue.promoted = queue.tenantLane.promoted = false;
    queue.unservedSinceMs = queue.tenantLane.servedAtMs = nowMs;
    this.charge(queue, cost);
    this.slots.byLane[queue.lane] += 1;
    queue.number.slots.byLane[queue.lane] += 1;
    return { id, cost, stream, token: queue.token, why, waitedFor, atMs: nowMs, written: false, probes };
  }

  private reasonFor({ number, lane, promoted, tenantLane }: TenantQueue): TurnReason {
    if (promoted || tenantLane.promoted) return 'promoted';
    let rivals = number.waitingLanes;
    for (const other of LANES) if (this.ready[other].size > 0) rivals |= BIT[other];
    if (rivals === 0) return 'uncontended';
    if (rivals === BIT[lane]) return 'tenant_turn';
    if (rivals & BIT.bulk && !this.slots.hasRoom('bulk', this.limits)) return 'reserved_slot';
    if (rivals & (BIT[lane] - 1)) return 'lane_share';
    return this.shared.rules.policy === 'strict' ? 'strict_priority' : 'lane_priority';
  }

  private charge(queue: TenantQueue, cost: number): void {
    queue.number.waiting[queue.lane].charge(queue, cost / queue.tenantLane.weight);
    this.ready[queue.lane].charge(queue.tenantLane, cost / queue.tenantLane.weight);
  }

  private awaitToken(queue: TenantQueue): void {
    queue.number.waiting[queue.lane].join(queue);
    queue.number.markDirty();
  }

  private awaitSlot(queue: TenantQueue): void {
    queue.hasToken = true;
    queue.tenantLane.queues.add(queue);
    this.ready[queue.lane].join(queue.tenantLane);
  }

  /** Promotes a queue that has gone unserved for too long, and sets the alarm for the next look. */
  private age(queue: TenantQueue, nowMs: number): void {
    const { promoteAfterMs } = this.shared.rules.lanes[queue.lane];
    if (!queue.active || promoteAfterMs === undefined) return;
    const dueAtMs = queue.unservedSinceMs + promoteAfterMs;
    if (dueAtMs <= nowMs) {
      queue.number.waiting[queue.lane].promote(queue);
      // Otherwise every number that a tenant has would buy it one more promoted slot.
      if (queue.tenantLane.servedAtMs + promoteAfterMs <= nowMs) this.ready[queue.lane].promote(queue.tenantLane);
    }
    queue.ageing ??= new Alarm((atMs) => this.age(queue, atMs));
    this.shared.alarms.set(queue.ageing, dueAtMs > nowMs ? dueAtMs : nowMs + Math.max(1, promoteAfterMs));
  }
}
