import { invariant } from '../invariant.js';
import { type Portion, portionOf } from '../settings.js';
import { Budget } from './budget.js';
import { SECOND_MS, SlidingSecond } from './sliding-second.js';
import { Throttle } from './throttle.js';

/** Bulk that waits for its rate goes on at multiples of this, so that the sends of all numbers share few commits. */
export const BULK_STEP_MS = 8;
/** How much lateness, of a step, a timer or a commit, may be made up afterwards. */
export const CATCH_UP_MS = 20 + BULK_STEP_MS;
/** Fractions of tokens never add up exactly. */
const WHOLE_TOKEN = 0.999999;

const stepFrom = (atMs: number): number => Math.ceil(atMs / BULK_STEP_MS) * BULK_STEP_MS;

/**
 * The right to send on one number or account. A send has to pass three checks.
 *
 * 1. A number's limiters grant its tokens: the rate less the reserve for every lane, and the reserve for the urgent ones.
 * 2. A small bucket spreads them evenly over the second. Bulk leaves the reserve in it, for a burst of replies.
 * 3. A brake counts real writes: however long a token waits for a slot or a commit, no sliding second exceeds the rate.
 */
export class Tokens {
  rate = 0;
  reserve = 0;
  /** An account has no limiters, since each of its sends has been through a number's. */
  readonly budgets: { common: Budget; reserved: Budget } | undefined;
  private bucket = 0;
  private filledAtMs = -Infinity;
  private nextBulkAtMs = -Infinity;
  private bulkRestsUntilMs = -Infinity;
  private blockedUntilMs = -Infinity;
  private unwritten = 0;
  private readonly written = new SlidingSecond();
  private readonly throttle = new Throttle();
  /** For one second after the rate is lowered: the rate before, and what counts against the new one. */
  private lowered: { fromRate: number; untilMs: number; used: number } | undefined;

  constructor(onGrant?: () => void) {
    this.budgets = onGrant && { common: new Budget(4, onGrant), reserved: new Budget(1, onGrant) };
  }

  setRate(rate: number, reserve: Portion, nowMs: number): void {
    if (rate < this.rate) this.lowered = { fromRate: this.rate, untilMs: nowMs + SECOND_MS, used: this.unwritten };
    this.rate = rate;
    this.reserve = Math.max(0, Math.min(Math.round(portionOf(reserve, rate)), rate - 1));
    this.budgets?.common.resize(rate - this.reserve);
    this.budgets?.reserved.resize(this.reserve);
  }

  /** The rate, or less while the provider is throttling. */
  limit(nowMs: number): number {
    return this.throttle.limit(this.rate, nowMs);
  }

  /** What bulk gets in a second, with nothing else to send. */
  bulkRate(nowMs: number): number {
    return (this.limit(nowMs) * (1 - this.reserve / this.rate) * 1000) / SECOND_MS;
  }

  usedLastSecond(nowMs: number): number {
    return this.written.count(nowMs);
  }

  /** When a token can be taken: now or earlier, later, or `Infinity` if that takes a grant or a write. */
  readyAtMs(useReserve: boolean, nowMs: number): number {
    const budget = this.budgetFor(useReserve);
    if (budget && budget.tokens < 1) return Infinity;
    return Math.max(useReserve ? this.pacedAtMs(true, nowMs) : this.bulkStepAtMs(nowMs), this.blockedUntilMs);
  }

  take(useReserve: boolean, nowMs: number): void {
    const budget = this.budgetFor(useReserve);
    if (budget) {
      invariant(budget.tokens >= 1, 'only a granted token is taken');
      budget.tokens -= 1;
    }
    this.bucket -= 1;
    this.unwritten += 1;
    if (this.lowered) this.lowered.used += 1;
    if (useReserve) return;
    this.nextBulkAtMs = Math.max(this.nextBulkAtMs, nowMs - CATCH_UP_MS) + 1000 / this.bulkRate(nowMs);
  }

  /** For a token that led to no write. */
  giveBack(usedReserve: boolean, nowMs: number): void {
    if (this.budgets) this.budgets[usedReserve ? 'reserved' : 'common'].tokens += 1;
    this.bucket += 1;
    this.unwritten -= 1;
    if (usedReserve) return;
    this.nextBulkAtMs -= 1000 / this.bulkRate(nowMs);
    this.bulkRestsUntilMs = -Infinity;
  }

  wrote(nowMs: number): void {
    this.unwritten -= 1;
    this.written.add(nowMs);
  }

  /** The provider counts customers' messages against the same rate. */
  countInbound(count: number, nowMs: number): void {
    this.written.add(nowMs, count);
  }

  throttled(startedAtMs: number, nowMs: number): void {
    this.throttle.observe(this.rate, this.written.count(nowMs), startedAtMs, nowMs);
  }

  blockUntil(untilMs: number): void {
    this.blockedUntilMs = Math.max(this.blockedUntilMs, untilMs);
  }

  isBlocked(nowMs: number): boolean {
    return this.blockedUntilMs > nowMs;
  }

  /** Urgent sends use the reserve first, so that a trickle of them does not slow bulk down. */
  private budgetFor(useReserve: boolean): Budget | undefined {
    const { budgets } = this;
    return budgets && (useReserve && budgets.reserved.tokens >= 1 ? budgets.reserved : budgets.common);
  }

  private bulkStepAtMs(nowMs: number): number {
    if (nowMs < this.bulkRestsUntilMs) return this.bulkRestsUntilMs;
    const atMs = this.pacedAtMs(false, nowMs);
    if (atMs <= nowMs) return atMs;
    // Only until the next step, since a new rate or a write may bring the time forward.
    this.bulkRestsUntilMs = stepFrom(Math.min(atMs, nowMs + BULK_STEP_MS));
    return stepFrom(atMs);
  }

  private pacedAtMs(useReserve: boolean, nowMs: number): number {
    const limit = this.limit(nowMs);
    const bucketSize = this.reserve + 1 + (limit * CATCH_UP_MS) / 1000;
    this.bucket = Math.min(bucketSize, this.bucket + ((nowMs - this.filledAtMs) * limit) / 1000);
    this.filledAtMs = nowMs;
    const missing = (useReserve ? 0 : this.reserve) + WHOLE_TOKEN - this.bucket;
    return Math.max(
      missing > 0 ? nowMs + ((missing + 1 - WHOLE_TOKEN) * 1000) / limit : nowMs,
      useReserve ? nowMs : this.nextBulkAtMs,
      this.brakeIsOff(useReserve, nowMs) ? nowMs : this.written.nextDropMs,
    );
  }

  private brakeIsOff(useReserve: boolean, nowMs: number): boolean {
    const used = this.unwritten + this.written.count(nowMs);
    if (!useReserve) return used < this.rate - this.reserve;
    if (this.lowered && nowMs >= this.lowered.untilMs) this.lowered = undefined;
    // What went within the old rate must not block replies for the rest of its second.
    return used < this.rate || (!!this.lowered && used < this.lowered.fromRate && this.lowered.used < this.rate);
  }
}
