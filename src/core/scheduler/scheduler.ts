import type { AccountSettings, NumberSettings, TenantSettings } from '../settings.js';
import { LANES, type Lane, perLane, type WaitReason } from '../words.js';
import { AccountDesk } from './account-desk.js';
import { Alarm, Alarms } from './alarms.js';
import { FairHeap } from './fair-heap.js';
import { BIT, LaneRound, type LaneRules, type LaneSet } from './lane-round.js';
import { type Floor, NumberDesk } from './number-desk.js';
import { type Head, Seat, Share, Stream, type StreamKey, type Turn, type TurnReason } from './parts.js';
import { UniqueRing } from './ring.js';
import { type SlotLimits, SlotUse, slotLimits } from './slots.js';

/**
 * Decides who gets the next slot, in two stages, so that the shares hold on whichever resource is scarce.
 *
 * 1. Each number deals tokens to its seats (see NumberDesk).
 * 2. A free slot goes to a seat that holds a token: by lane, then tenant, then that tenant's numbers, then streams.
 *
 * While slots are free, a number deals one token at a time and it is used at once, so the number's order decides.
 * When slots run out, every seat is dealt a token, and the second stage decides.
 */
export class Scheduler {
  readonly slots = new SlotUse();
  readonly numbers = new Map<string, NumberDesk>();
  readonly accounts = new Map<string, AccountDesk>();
  private readonly tenants = new Map<string, Record<Lane, Share>>();
  private readonly ready = perLane(() => new FairHeap<Share>());
  /** Desks that dealt a token when last asked, and may have more. */
  private readonly generous: Floor['stirred'] = new UniqueRing();
  private readonly floor: Floor;
  private readonly round: LaneRound;
  private limits: SlotLimits;

  constructor(rules: LaneRules, slots: number) {
    this.limits = slotLimits(slots, rules.lanes);
    this.floor = {
      rules: { policy: rules.policy, lanes: rules.lanes },
      alarms: new Alarms(),
      numberLimits: this.limits,
      stirred: new UniqueRing(),
      wantGrants: new Set(),
      seatGotToken: (seat) => this.awaitSlot(seat),
    };
    this.round = new LaneRound(this.floor.rules);
  }

  get slotCount(): number {
    return this.limits.critical;
  }

  get nextWakeMs(): number {
    return this.floor.alarms.nextMs;
  }

  /** The numbers whose limiter should be asked for a grant. The caller empties it. */
  get wantGrants(): Set<string> {
    return this.floor.wantGrants;
  }

  setRules({ policy, lanes }: LaneRules, slots: number, numberCount: number): void {
    // One number whose requests hang must leave slots for the others.
    const perNumber = numberCount > 1 ? Math.max(1, Math.floor(slots * 0.75)) : slots;
    const { rules, numberLimits } = this.floor;
    const hasSameSlots = slots === this.slotCount && perNumber === numberLimits.critical;
    // Adding one tenant must not stir ten thousand numbers.
    if (hasSameSlots && policy === rules.policy && lanes === rules.lanes) return;
    Object.assign(rules, { policy, lanes });
    this.limits = slotLimits(slots, lanes);
    this.floor.numberLimits = slotLimits(perNumber, lanes);
    for (const number of this.numbers.values()) number.stir();
  }

  setTenant({ name, weight }: Pick<TenantSettings, 'name' | 'weight'>): void {
    const shares = this.tenants.get(name) ?? perLane(() => new Share());
    for (const lane of LANES) shares[lane].weight = weight;
    this.tenants.set(name, shares);
  }

  setAccount({ name, rate }: Pick<AccountSettings, 'name' | 'rate'>, nowMs: number): void {
    const account = this.accounts.get(name) ?? new AccountDesk(this.floor);
    account.setRate(rate, nowMs);
    this.accounts.set(name, account);
  }

  setNumber(settings: Pick<NumberSettings, 'name' | 'account' | 'rate' | 'reserve'>, nowMs: number): void {
    const account = this.accounts.get(settings.account) as AccountDesk;
    const number = this.numbers.get(settings.name) ?? new NumberDesk(settings.name, account, this.floor);
    number.account.numbers.delete(number);
    number.account = account;
    account.numbers.add(number);
    number.tokens.setRate(settings.rate, settings.reserve, nowMs);
    number.stir();
    this.numbers.set(settings.name, number);
  }

  openStream(key: StreamKey): Stream {
    const number = this.numbers.get(key.number) as NumberDesk;
    const shares = this.tenants.get(key.tenant) as Record<Lane, Share>;
    const seat = number.seats[key.lane].get(key.tenant) ?? new Seat(number, shares[key.lane], key.lane);
    number.seats[key.lane].set(key.tenant, seat);
    return new Stream(key, seat);
  }

  /** Replaces what is known of a stream's front. The heads are due, in order. */
  offer(stream: Stream, heads: readonly Head[], nowMs: number): void {
    stream.heads = heads.toReversed();
    if (heads.length === 0) return;
    const { seat } = stream;
    if (!stream.inRotation) seat.streams.add(stream);
    stream.inRotation = true;
    if (seat.active) return;
    seat.active = true;
    seat.unservedSinceMs = nowMs;
    this.awaitToken(seat);
    if (!seat.ageing || seat.ageing.atMs === Infinity) this.age(seat, nowMs);
  }

  grant(numberName: string, nowMs: number): void {
    const number = this.numbers.get(numberName);
    number?.tokens.grant(nowMs);
    number?.stir();
  }

  next(nowMs: number): Turn | undefined {
    this.floor.alarms.ringDue(nowMs);
    for (;;) {
      this.dealOneEach(nowMs);
      const open = this.lanesWithSlot();
      if (open !== 0) {
        const turn = this.serve(open, nowMs);
        if (turn) return turn;
      } else if (this.generous.size > 0) {
        for (let desk = this.generous.take(); desk; desk = this.generous.take()) this.floor.stirred.add(desk);
      } else {
        return undefined;
      }
    }
  }

  /** The turn's request has been written to the provider. */
  wrote(turn: Turn, nowMs: number): void {
    if (turn.written) return;
    turn.written = true;
    const { desk } = turn.stream.seat;
    desk.tokens.wrote(nowMs);
    turn.token.account?.dealer.tokens.wrote(nowMs);
    desk.stir();
    desk.account.stir();
  }

  /** Frees the turn's slot. A turn that wrote nothing costs nothing. */
  finish(turn: Turn, nowMs: number): void {
    const { seat } = turn.stream;
    this.slots.byLane[seat.lane] -= 1;
    seat.desk.slots.byLane[seat.lane] -= 1;
    seat.desk.stir();
    if (turn.written) return;
    seat.desk.giveBack(turn.token, seat.lane, nowMs);
    this.round.refund(seat.lane);
    this.charge(seat, -turn.cost);
  }

  /** What a stream with a head is waiting for now. */
  causeOfWait({ seat }: Stream): WaitReason {
    return seat.hasToken ? 'slots' : seat.desk.blockedBy[seat.lane];
  }

  private dealOneEach(nowMs: number): void {
    const { stirred } = this.floor;
    for (let desk = stirred.take(); desk; desk = stirred.take()) if (desk.deal(nowMs)) this.generous.add(desk);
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
    const share = this.ready[lane].take();
    const seat = share.seats.take() as Seat;
    seat.hasToken = false;

    // Since the token was dealt, a hold or a pause may have begun, or the heads may have been withdrawn.
    const isStopped = seat.desk.obstacle(lane, nowMs) || seat.desk.tokens.isPaused(nowMs);
    const stream = isStopped ? undefined : seat.nextStream();
    const turn = stream && this.startTurn(stream, nowMs);
    if (!turn) {
      seat.desk.giveBack(seat.token, lane, nowMs);
      this.round.refund(lane);
    }
    seat.active = seat.streams.size > 0;
    if (seat.active) this.awaitToken(seat);
    if (share.seats.size > 0) this.ready[lane].join(share);
    return turn;
  }

  private startTurn(stream: Stream, nowMs: number): Turn {
    const { seat } = stream;
    const { id, cost } = stream.heads.pop() as Head;
    const probes = seat.desk.stopsOn(seat.lane);
    const why = probes.length > 0 ? 'probe' : this.reasonFor(seat);
    const waitedFor = seat.dealtAtMs < nowMs ? 'slots' : seat.waitedFor;
    for (const stop of probes) stop.probeAtMs = Infinity;

    stream.inRotation = stream.heads.length > 0;
    if (stream.inRotation) seat.streams.add(stream);
    seat.promoted = seat.share.promoted = false;
    seat.unservedSinceMs = seat.share.servedAtMs = nowMs;
    this.charge(seat, cost);
    this.slots.byLane[seat.lane] += 1;
    seat.desk.slots.byLane[seat.lane] += 1;
    return { id, cost, stream, token: seat.token, why, waitedFor, atMs: nowMs, written: false, probes };
  }

  private reasonFor({ desk, lane, promoted, share }: Seat): TurnReason {
    if (promoted || share.promoted) return 'promoted';
    let rivals = desk.waitingLanes;
    for (const other of LANES) if (this.ready[other].size > 0) rivals |= BIT[other];
    if (rivals === 0) return 'uncontended';
    if (rivals === BIT[lane]) return 'tenant_turn';
    if (rivals & BIT.bulk && !this.slots.hasRoom('bulk', this.limits)) return 'reserved_slot';
    if (rivals & (BIT[lane] - 1)) return 'lane_share';
    return this.floor.rules.policy === 'strict' ? 'strict_priority' : 'lane_priority';
  }

  private charge(seat: Seat, cost: number): void {
    seat.desk.waiting[seat.lane].charge(seat, cost / seat.share.weight);
    this.ready[seat.lane].charge(seat.share, cost / seat.share.weight);
  }

  private awaitToken(seat: Seat): void {
    seat.desk.waiting[seat.lane].join(seat);
    seat.desk.stir();
  }

  private awaitSlot(seat: Seat): void {
    seat.hasToken = true;
    seat.share.seats.add(seat);
    this.ready[seat.lane].join(seat.share);
  }

  /** Promotes a seat that has gone unserved for too long, and sets the alarm for the next look. */
  private age(seat: Seat, nowMs: number): void {
    const { promoteAfterMs } = this.floor.rules.lanes[seat.lane];
    if (!seat.active || promoteAfterMs === undefined) return;
    const dueAtMs = seat.unservedSinceMs + promoteAfterMs;
    if (dueAtMs <= nowMs) {
      seat.desk.waiting[seat.lane].promote(seat);
      // Otherwise every number that a tenant has would buy it one more promoted slot.
      if (seat.share.servedAtMs + promoteAfterMs <= nowMs) this.ready[seat.lane].promote(seat.share);
    }
    seat.ageing ??= new Alarm((atMs) => this.age(seat, atMs));
    this.floor.alarms.set(seat.ageing, dueAtMs > nowMs ? dueAtMs : nowMs + Math.max(1, promoteAfterMs));
  }
}
