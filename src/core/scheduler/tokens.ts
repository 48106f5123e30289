import { type Portion, portionOf } from '../settings.js';
import { SECOND_MS, SlidingSecond } from './sliding-second.js';
import { Throttle } from './throttle.js';

export const GRANT_MS = 250;
/** How much lateness, of a timer or a commit, may be made up afterwards. */
const CATCH_UP_MS = 20;
/** Floating-point drips never add up exactly. */
const WHOLE_TOKEN = 0.999999;

/**
 * The right to send on one number or account.
 *
 * Grants fill a stock, which drips evenly into a small hand. Bulk leaves the reserve in the hand, so a burst of
 * replies finds tokens at once. Behind the hand stands a brake, which counts real writes: however long a assigned token
 * waits for a slot or a commit, no sliding second holds more than the rate.
 */
export class Tokens {
  rate = 0;
  reserve = 0;
  private hand = 0;
  private drippedAtMs: number | undefined;
  private nextBulkAtMs = -Infinity;
  private blockedUntilMs = -Infinity;
  private unwritten = 0;
  private readonly written = new SlidingSecond();
  private readonly throttle = new Throttle();
  /** For one second after the rate is lowered: the rate before, and what counts against the new one. */
  private lowered: { fromRate: number; untilMs: number; used: number } | undefined;

  /** An account's stock is endless. A number's starts empty and waits for its limiter. */
  constructor(private stock: number) {}

  setRate(rate: number, reserve: Portion, nowMs: number): void {
    if (rate < this.rate) this.lowered = { fromRate: this.rate, untilMs: nowMs + SECOND_MS, used: this.unwritten };
    this.rate = rate;
    this.reserve = Math.max(0, Math.min(Math.round(portionOf(reserve, rate)), rate - 1));
  }

  /** The rate, or less while the provider is throttling. */
  limit(nowMs: number): number {
    return this.throttle.limit(this.rate, nowMs);
  }

  usedLastSecond(nowMs: number): number {
    return this.written.count(nowMs);
  }

  get wantsGrant(): boolean {
    return this.stock < Math.max(this.grantSize, this.reserve + 1);
  }

  grant(nowMs: number): void {
    if (this.drippedAtMs !== undefined) this.drip(nowMs);
    this.stock += this.grantSize;
    // The first grant comes with a full hand.
    if (this.drippedAtMs === undefined) this.stock += this.handSize(this.rate);
  }

  /** When a token can be taken: now or earlier, later, or `Infinity` if that takes a grant or a write. */
  readyAtMs(useReserve: boolean, nowMs: number): number {
    if (this.drippedAtMs === undefined && this.stock === 0) return Infinity;
    const limit = this.drip(nowMs);
    const kept = useReserve ? 0 : this.reserve;
    const missing = kept + WHOLE_TOKEN - this.hand;
    if (missing > this.stock) return Infinity;
    return Math.max(
      missing > 0 ? nowMs + ((missing + 1 - WHOLE_TOKEN) * 1000) / limit : nowMs,
      useReserve ? nowMs : this.nextBulkAtMs,
      this.brakeIsOff(useReserve, nowMs) ? nowMs : this.written.nextDropMs,
      this.blockedUntilMs,
    );
  }

  take(useReserve: boolean, nowMs: number): void {
    this.hand -= 1;
    this.unwritten += 1;
    if (this.lowered) this.lowered.used += 1;
    if (!useReserve) this.nextBulkAtMs = Math.max(this.nextBulkAtMs, nowMs - CATCH_UP_MS) + this.bulkGapMs(nowMs);
  }

  /** For a token that led to no write. */
  giveBack(usedReserve: boolean, nowMs: number): void {
    this.hand += 1;
    this.unwritten -= 1;
    if (!usedReserve) this.nextBulkAtMs -= this.bulkGapMs(nowMs);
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

  private get grantSize(): number {
    return (this.rate * GRANT_MS) / 1000;
  }

  private handSize(limit: number): number {
    return this.reserve + 1 + (limit * CATCH_UP_MS) / 1000;
  }

  private bulkGapMs(nowMs: number): number {
    return SECOND_MS / (this.limit(nowMs) * (1 - this.reserve / this.rate));
  }

  private drip(nowMs: number): number {
    const limit = this.limit(nowMs);
    const due = ((nowMs - (this.drippedAtMs ?? -Infinity)) * limit) / 1000;
    const moved = Math.min(due, this.stock, this.handSize(limit) - this.hand);
    this.hand += moved;
    this.stock -= Math.max(0, moved);
    this.drippedAtMs = nowMs;
    return limit;
  }

  private brakeIsOff(useReserve: boolean, nowMs: number): boolean {
    const used = this.unwritten + this.written.count(nowMs);
    if (!useReserve) return used < this.rate - this.reserve;
    if (this.lowered && nowMs >= this.lowered.untilMs) this.lowered = undefined;
    // What went lawfully at the old rate must not block replies for the rest of its second.
    return used < this.rate || (!!this.lowered && used < this.lowered.fromRate && this.lowered.used < this.rate);
  }
}
