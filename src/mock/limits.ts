import { type Allowance, METERS, type Meter } from './meters.js';
import type { MockOptions } from './options.js';
import { DAY_MS } from './time.js';

/** The allowance used so far by each number, by each pair of number and person, and by the portfolio. */
export class Limits {
  readonly #meters = new Map<string, Meter>();
  /** When each person was last reached outside a window, oldest first. */
  readonly #reachedAtMs = new Map<string, number>();

  /** `use: 'always'` counts the message even when it is over the limit. */
  takeThroughput(options: MockOptions, call: Call, use: Use = options.throttledUseRate ? 'always' : 'ifRoom'): boolean {
    const size = options.numbers?.[call.phoneNumberId]?.rate ?? options.rate ?? Infinity;
    if (size === Infinity) return true;
    const scope = options.marketingSharesRate === false ? call.endpoint : 'messages';
    const meter = this.#meter(options.rateAlgorithm ?? 'sliding', `${scope} ${call.phoneNumberId}`);
    return take(meter, call.atMs, { size, periodMs: 1000 }, use);
  }

  takePair({ pair }: MockOptions, call: Call, person: string): boolean {
    if (!pair) return true;
    const { model = 'bucket', burst = 45, intervalMs = 6000 } = pair;
    const meter = this.#meter(model, `pair ${call.phoneNumberId} ${person}`);
    return take(meter, call.atMs, { size: burst, periodMs: burst * intervalMs }, 'ifRoom');
  }

  takeDailyRecipient({ dailyRecipients }: MockOptions, atMs: number, person: string): boolean {
    if (dailyRecipients === undefined) return true;
    for (const [earlier, reachedAtMs] of this.#reachedAtMs) {
      if (reachedAtMs > atMs - DAY_MS) break;
      this.#reachedAtMs.delete(earlier);
    }
    const isRepeat = this.#reachedAtMs.delete(person);
    if (!isRepeat && this.#reachedAtMs.size >= dailyRecipients) return false;
    this.#reachedAtMs.set(person, atMs);
    return true;
  }

  #meter(kind: keyof typeof METERS, scope: string): Meter {
    const key = `${kind} ${scope}`;
    const meter = this.#meters.get(key) ?? new METERS[kind]();
    this.#meters.set(key, meter);
    return meter;
  }
}

type Use = 'always' | 'ifRoom';

interface Call {
  atMs: number;
  phoneNumberId: string;
  endpoint: string;
}

function take(meter: Meter, atMs: number, allowance: Allowance, use: Use): boolean {
  const hasRoom = meter.hasRoom(atMs, allowance);
  if (hasRoom || use === 'always') meter.use(atMs, allowance);
  return hasRoom;
}
