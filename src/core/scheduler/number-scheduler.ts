import { ACCOUNT_THROTTLED, covers, type HeldNumber, type ProbedHold } from '../hold.js';
import { LANES, type Lane, perLane, type WaitReason } from '../words.js';
import type { AccountScheduler } from './account-scheduler.js';
import { Alarm, type Alarms } from './alarms.js';
import type { Budget } from './budget.js';
import { FairHeap } from './fair-heap.js';
import { LanePicker } from './lane-picker.js';
import { BIT, type LaneRules, type LaneSet } from './lane-round.js';
import type { TenantLane, TenantQueue, Token } from './parts.js';
import type { UniqueRing } from './ring.js';
import { type SlotLimits, SlotUse } from './slots.js';
import { Tokens } from './tokens.js';

/** What the numbers and accounts share with the scheduler above them. */
export interface SharedState {
  rules: LaneRules;
  alarms: Alarms;
  /** How many slots one number may fill. */
  numberLimits: SlotLimits;
  /** Numbers and accounts at which something changed. */
  dirty: UniqueRing<{ assignToken(nowMs: number): boolean }>;
  wantGrants: Set<Budget>;
  onToken(queue: TenantQueue): void;
}

const NO_HOLDS: readonly ProbedHold[] = [];

/** Assigns one number's tokens: to a lane by the number's own round, then to a tenant by that lane's heap. */
export class NumberScheduler {
  readonly tokens = new Tokens(() => this.markDirty());
  readonly slots = new SlotUse();
  readonly waiting = perLane(() => new FairHeap<TenantQueue>());
  /** Weak, so that a deleted tenant's queues go with it. */
  readonly queues = new WeakMap<TenantLane, TenantQueue>();
  /** Why each lane last went without a token. */
  readonly blockedBy = perLane((): WaitReason => 'turn');
  holds = NO_HOLDS;
  /** It has left the settings, and goes once its last requests no longer count. */
  isRemoved = false;
  private readonly picker: LanePicker;
  private readonly alarm = new Alarm(() => this.markDirty());

  constructor(
    public settings: HeldNumber,
    public account: AccountScheduler,
    private readonly shared: SharedState,
  ) {
    this.picker = new LanePicker(this.tokens, shared.rules);
  }

  get waitingLanes(): LaneSet {
    let lanes = 0;
    for (const lane of LANES) if (this.waiting[lane].size > 0) lanes |= BIT[lane];
    return lanes;
  }

  markDirty(): void {
    if (this.waitingLanes !== 0) this.shared.dirty.add(this);
  }

  /** Assigns at most one token, and says whether it did. */
  assignToken(nowMs: number): boolean {
    const open = this.openLanes(nowMs);
    if (!this.account.picker) return this.assignAmong(open, undefined, nowMs);
    // The account's rate is shared with other numbers, so the account says when.
    for (const lane of LANES) if (open & BIT[lane]) this.account.requestToken(this, lane);
    return false;
  }

  /** Assigns one token on the account's turn for `lane`. Among this number's lanes, its own round still decides. */
  assignFor(lane: Lane, account: Token['account'], nowMs: number): boolean {
    const open = this.openLanes(nowMs);
    return (open & BIT[lane]) !== 0 && this.assignAmong(open, account, nowMs);
  }

  giveBack(token: Token, lane: Lane, nowMs: number): void {
    this.tokens.giveBack(token.usedReserve, nowMs);
    this.picker.refund(lane);
    token.account?.picker.tokens.giveBack(token.account.usedReserve, nowMs);
    token.account?.picker.refund(lane);
    this.markDirty();
    this.account.markDirty();
  }

  /** The holds on this number and its account that apply to a lane. */
  holdsOn(lane: Lane): readonly ProbedHold[] {
    if (this.holds.length === 0 && this.account.holds.length === 0) return NO_HOLDS;
    return [...this.holds, ...this.account.holds].filter(({ hold }) => covers(hold, this.settings, lane));
  }

  /** What keeps a lane from sending here, tokens apart. */
  obstacle(lane: Lane, nowMs: number): WaitReason | undefined {
    for (const held of this.holdsOn(lane)) {
      if (held.probeAtMs <= nowMs) continue;
      this.shared.alarms.set(this.alarm, Math.min(this.alarm.atMs, held.probeAtMs));
      return held.hold.cause === ACCOUNT_THROTTLED ? 'account_rate' : 'held';
    }
    return this.slots.hasRoom(lane, this.shared.numberLimits) ? undefined : 'slots';
  }

  private assignAmong(open: LaneSet, account: Token['account'], nowMs: number): boolean {
    if (open === 0) return false;
    let promoted = 0;
    for (const lane of LANES) if (this.waiting[lane].hasPromoted) promoted |= BIT[lane];
    const lane = this.picker.pick(open, promoted, nowMs);
    if (lane) this.tokens.take(this.picker.usesReserve, nowMs);
    this.askForGrants(open, nowMs);
    if (!lane) {
      for (const blocked of LANES) if (open & BIT[blocked]) this.blockedBy[blocked] = 'number_rate';
      this.shared.alarms.set(this.alarm, Math.min(this.alarm.atMs, this.picker.retryAtMs));
      return false;
    }
    const queue = this.waiting[lane].take();
    queue.token = { usedReserve: this.picker.usesReserve, account };
    queue.tokenAtMs = nowMs;
    queue.waitedFor = this.blockedBy[lane];
    this.blockedBy[lane] = 'turn';
    this.shared.onToken(queue);
    return true;
  }

  private askForGrants(open: LaneSet, nowMs: number): void {
    const { budgets } = this.tokens;
    if (budgets?.common.wantsGrant) this.shared.wantGrants.add(budgets.common);
    // A number that sends one bulk message now and then has no use for a second limiter.
    if (budgets?.reserved.wantsGrant && (open !== BIT.bulk || this.tokens.usedLastSecond(nowMs) > 0))
      this.shared.wantGrants.add(budgets.reserved);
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
