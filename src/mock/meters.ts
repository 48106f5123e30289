import { SlidingSecond } from './time.js';

export interface Allowance {
  /** How many may go in one period. */
  size: number;
  periodMs: number;
}

/** One reading of a limit. Meta does not say which it uses, so a client should survive them all. */
export interface Meter {
  hasRoom(atMs: number, allowance: Allowance): boolean;
  use(atMs: number, allowance: Allowance): void;
}

class Sliding implements Meter {
  readonly #recent = new SlidingSecond();

  hasRoom(atMs: number, { size }: Allowance): boolean {
    return this.#recent.countAt(atMs) < size;
  }

  use(atMs: number): void {
    this.#recent.add(atMs);
  }
}

/** The count starts again with each period of the clock. */
class Fixed implements Meter {
  #period = 0;
  #used = 0;

  hasRoom(atMs: number, allowance: Allowance): boolean {
    return this.#usedAt(atMs, allowance) < allowance.size;
  }

  use(atMs: number, allowance: Allowance): void {
    this.#used = this.#usedAt(atMs, allowance) + 1;
    this.#period = Math.floor(atMs / allowance.periodMs);
  }

  #usedAt(atMs: number, { periodMs }: Allowance): number {
    return Math.floor(atMs / periodMs) === this.#period ? this.#used : 0;
  }
}

/** Starts full, and refills evenly over the period. */
class Bucket implements Meter {
  #spent = 0;
  #spentAtMs = 0;

  hasRoom(atMs: number, allowance: Allowance): boolean {
    return allowance.size > 0 && this.#spentAt(atMs, allowance) + 1 <= Math.max(allowance.size, 1);
  }

  use(atMs: number, allowance: Allowance): void {
    this.#spent = this.#spentAt(atMs, allowance) + 1;
    this.#spentAtMs = atMs;
  }

  #spentAt(atMs: number, { size, periodMs }: Allowance): number {
    return Math.max(0, this.#spent - ((atMs - this.#spentAtMs) * size) / periodMs);
  }
}

/** A burst may last one message's share of the period. Then nothing goes until all of it is repaid. */
class Debt implements Meter {
  #burstAtMs = 0;
  #borrowed = 0;

  hasRoom(atMs: number, allowance: Allowance): boolean {
    return this.#hasRepaid(this.#borrowed, atMs, allowance) || this.#mayBorrow(atMs, allowance);
  }

  use(atMs: number, allowance: Allowance): void {
    if (this.#hasRepaid(this.#borrowed, atMs, allowance)) {
      this.#burstAtMs = atMs;
      this.#borrowed = 0;
    }
    this.#borrowed++;
  }

  #mayBorrow(atMs: number, allowance: Allowance): boolean {
    return this.#borrowed < allowance.size && !this.#hasRepaid(1, atMs, allowance);
  }

  #hasRepaid(messages: number, atMs: number, { size, periodMs }: Allowance): boolean {
    return atMs >= this.#burstAtMs + (messages * periodMs) / size;
  }
}

export const METERS = { sliding: Sliding, fixed: Fixed, bucket: Bucket, debt: Debt };
