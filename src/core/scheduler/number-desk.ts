import { ACCOUNT_THROTTLED, type Stop, stops } from '../hold.js';
import { LANES, type Lane, perLane, type WaitReason } from '../words.js';
import type { AccountDesk } from './account-desk.js';
import { Alarm, type Alarms } from './alarms.js';
import { Dealer } from './dealer.js';
import { FairHeap } from './fair-heap.js';
import { BIT, type LaneRules, type LaneSet } from './lane-round.js';
import type { Seat, Token } from './parts.js';
import type { UniqueRing } from './ring.js';
import { type SlotLimits, SlotUse } from './slots.js';
import { Tokens } from './tokens.js';

/** What the desks need of the scheduler around them. */
export interface Floor {
  rules: LaneRules;
  alarms: Alarms;
  /** How many slots one number may fill. */
  numberLimits: SlotLimits;
  /** Desks at which something changed. */
  stirred: UniqueRing<{ deal(nowMs: number): boolean }>;
  wantGrants: Set<string>;
  seatGotToken(seat: Seat): void;
}

const NO_STOPS: readonly Stop[] = [];

/** Deals one number's tokens: to a lane by the number's own round, then to a tenant by that lane's heap. */
export class NumberDesk {
  readonly tokens = new Tokens(0);
  readonly slots = new SlotUse();
  readonly waiting = perLane(() => new FairHeap<Seat>());
  readonly seats = perLane(() => new Map<string, Seat>());
  /** Why each lane last went without a token. */
  readonly blockedBy = perLane((): WaitReason => 'turn');
  stops = NO_STOPS;
  private readonly dealer: Dealer;
  private readonly alarm = new Alarm(() => this.stir());

  constructor(
    readonly name: string,
    public account: AccountDesk,
    private readonly floor: Floor,
  ) {
    this.dealer = new Dealer(this.tokens, floor.rules);
  }

  get waitingLanes(): LaneSet {
    let lanes = 0;
    for (const lane of LANES) if (this.waiting[lane].size > 0) lanes |= BIT[lane];
    return lanes;
  }

  stir(): void {
    if (this.waitingLanes !== 0) this.floor.stirred.add(this);
  }

  /** Deals at most one token, and says whether it did. */
  deal(nowMs: number): boolean {
    const open = this.openLanes(nowMs);
    if (!this.account.dealer) return this.dealAmong(open, undefined, nowMs);
    // The account's rate is shared with other numbers, so the account says when.
    for (const lane of LANES) if (open & BIT[lane]) this.account.enlist(this, lane);
    return false;
  }

  /** Deals one token on the account's turn for `lane`. Among this number's lanes, its own round still decides. */
  dealFor(lane: Lane, account: Token['account'], nowMs: number): boolean {
    const open = this.openLanes(nowMs);
    return (open & BIT[lane]) !== 0 && this.dealAmong(open, account, nowMs);
  }

  giveBack(token: Token, lane: Lane, nowMs: number): void {
    this.tokens.giveBack(token.usedReserve, nowMs);
    this.dealer.refund(lane);
    token.account?.dealer.tokens.giveBack(token.account.usedReserve, nowMs);
    token.account?.dealer.refund(lane);
    this.stir();
    this.account.stir();
  }

  /** The holds on this number and its account that apply to a lane. */
  stopsOn(lane: Lane): readonly Stop[] {
    if (this.stops.length === 0 && this.account.stops.length === 0) return NO_STOPS;
    return [...this.stops, ...this.account.stops].filter((stop) => stops(stop, lane));
  }

  /** What keeps a lane from sending here, tokens apart. */
  obstacle(lane: Lane, nowMs: number): WaitReason | undefined {
    for (const stop of this.stopsOn(lane)) {
      if (stop.probeAtMs <= nowMs) continue;
      this.floor.alarms.set(this.alarm, Math.min(this.alarm.atMs, stop.probeAtMs));
      return stop.hold.cause === ACCOUNT_THROTTLED ? 'account_rate' : 'held';
    }
    return this.slots.hasRoom(lane, this.floor.numberLimits) ? undefined : 'slots';
  }

  private dealAmong(open: LaneSet, account: Token['account'], nowMs: number): boolean {
    if (open === 0) return false;
    let promoted = 0;
    for (const lane of LANES) if (this.waiting[lane].hasPromoted) promoted |= BIT[lane];
    const lane = this.dealer.pick(open, promoted, nowMs);
    if (this.tokens.wantsGrant) this.floor.wantGrants.add(this.name);
    if (!lane) {
      for (const blocked of LANES) if (open & BIT[blocked]) this.blockedBy[blocked] = 'number_rate';
      this.floor.alarms.set(this.alarm, Math.min(this.alarm.atMs, this.dealer.retryAtMs));
      return false;
    }
    const seat = this.waiting[lane].take();
    this.tokens.take(this.dealer.usesReserve, nowMs);
    seat.token = { usedReserve: this.dealer.usesReserve, account };
    seat.dealtAtMs = nowMs;
    seat.waitedFor = this.blockedBy[lane];
    this.blockedBy[lane] = 'turn';
    this.floor.seatGotToken(seat);
    return true;
  }

  private openLanes(nowMs: number): LaneSet {
    let open = 0;
    for (const lane of LANES) {
      if (this.waiting[lane].size === 0) continue;
      const obstacle = this.obstacle(lane, nowMs);
      if (obstacle) this.blockedBy[lane] = obstacle;
      else open |= BIT[lane];
    }
    return open;
  }
}
