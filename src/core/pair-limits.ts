import type { NumberSettings } from './settings.js';

/**
 * The provider's limit per recipient, as a token bucket for each conversation.
 * Only conversations whose bucket is not yet full again take any memory.
 */
export class PairLimits {
  /** When each bucket will be full. Two generations, so that old entries go without a scan for each send. */
  private young = new Map<string, number>();
  private old = new Map<string, number>();
  private turnOverAtMs = 0;

  /** Takes a token and returns `nowMs`, or returns the time at which there will be one. */
  take({ name, pair }: Pick<NumberSettings, 'name' | 'pair'>, contact: string, nowMs: number): number {
    if (nowMs >= this.turnOverAtMs) this.turnOver(nowMs);
    const key = `${contact} ${name}`;
    const fullAtMs = Math.max(nowMs, this.young.get(key) ?? this.old.get(key) ?? 0);
    const readyAtMs = fullAtMs - (pair.burst - 1) * pair.everyMs;
    if (readyAtMs > nowMs) return readyAtMs;
    this.young.set(key, fullAtMs + pair.everyMs);
    return nowMs;
  }

  private turnOver(nowMs: number): void {
    for (const [key, fullAtMs] of this.old) if (fullAtMs > nowMs && !this.young.has(key)) this.young.set(key, fullAtMs);
    this.old = this.young;
    this.young = new Map();
    this.turnOverAtMs = nowMs + 6000;
  }
}
