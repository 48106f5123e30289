import type { NumberSettings } from './settings.js';
import type { Lane } from './words.js';

type Limited = Pick<NumberSettings, 'name' | 'account' | 'pair'>;
/** By number and contact: when the bucket will be full again. */
type Buckets = Map<string, Map<string, number>>;

const GENERATION_MS = 6000;

/** Bulk leaves a tenth of a person's burst, so that a run of it delays no code or reply to them. */
export function keptForUrgentMs({ pair }: Limited, lane: Lane): number {
  return lane === 'bulk' ? Math.floor(pair.burst / 10) * pair.everyMs : 0;
}

/**
 * The provider's limit per recipient, as a token bucket for each conversation.
 *
 * Only buckets that are not full take any memory. Most lack a single token, and are not worth a write: a new owner
 * assumes that of everyone for a while instead. The others are stored.
 */
export class PairLimits {
  /** Two generations, so that old entries go without a scan for each send. */
  private young: Buckets = new Map();
  private old: Buckets = new Map();
  private turnOverAtMs = 0;
  private readonly takenOverAtMs = new Map<string, number>();

  /** When there will be a token: `nowMs` or earlier if there is one. */
  readyAtMs(number: Limited, contact: string, nowMs: number): number {
    if (nowMs >= this.turnOverAtMs) this.turnOver(nowMs);
    return (
      Math.max(this.known(number.name, contact), this.assumedMs(number)) - (number.pair.burst - 1) * number.pair.everyMs
    );
  }

  /** Returns when the bucket will be full, if that has to be stored. */
  take(number: Limited, contact: string, nowMs: number): number | undefined {
    const knownMs = this.known(number.name, contact);
    const fullAtMs = Math.max(nowMs, knownMs, this.assumedMs(number)) + number.pair.everyMs;
    this.restore(number.name, contact, fullAtMs);
    return knownMs > nowMs || number.pair.burst === 1 ? fullAtMs : undefined;
  }

  /** For a token whose attempt was not committed. */
  giveBack(number: Limited, contact: string): void {
    this.restore(number.name, contact, this.known(number.name, contact) - number.pair.everyMs);
  }

  restore(number: string, contact: string, fullAtMs: number): void {
    if (!this.young.has(number)) this.young.set(number, new Map());
    this.young.get(number)?.set(contact, fullAtMs);
  }

  /** Another process may have sent to anyone on the account until now. */
  takeOver(account: string, nowMs: number): void {
    this.takenOverAtMs.set(account, nowMs);
  }

  private known(number: string, contact: string): number {
    return this.young.get(number)?.get(contact) ?? this.old.get(number)?.get(contact) ?? 0;
  }

  /** With a burst of one, every bucket is stored, and nothing has to be assumed. */
  private assumedMs({ account, pair }: Limited): number {
    return pair.burst === 1 ? 0 : (this.takenOverAtMs.get(account) ?? -Infinity) + pair.everyMs;
  }

  private turnOver(nowMs: number): void {
    for (const [number, buckets] of this.old) {
      for (const [contact, fullAtMs] of buckets) {
        if (fullAtMs > nowMs && !this.young.get(number)?.has(contact)) this.restore(number, contact, fullAtMs);
      }
    }
    this.old = this.young;
    this.young = new Map();
    this.turnOverAtMs = nowMs + GENERATION_MS;
  }
}
