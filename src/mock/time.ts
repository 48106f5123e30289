export const DAY_MS = 86_400_000;

const originMs = performance.timeOrigin;

/** Never steps back, and can be compared between processes on one machine. */
export function nowMs(): number {
  return originMs + performance.now();
}

export function unixSeconds(atMs = Date.now()): number {
  return Math.floor(atMs / 1000);
}

/** Every timer of one mock, so that stopping it leaves none behind. */
export class Timers {
  readonly #pending = new Set<NodeJS.Timeout>();
  #stopped = false;

  /** With no delay, the action runs at once and costs no timer. */
  after(delayMs: number, action: () => void): void {
    if (this.#stopped) return;
    if (delayMs > 0) this.#schedule(delayMs, action);
    else action();
  }

  stop(): void {
    this.#stopped = true;
    for (const timer of this.#pending) clearTimeout(timer);
    this.#pending.clear();
  }

  #schedule(delayMs: number, action: () => void): void {
    const timer = setTimeout(() => {
      this.#pending.delete(timer);
      action();
    }, Math.round(delayMs));
    this.#pending.add(timer);
  }
}

/** Counts the events of the last second. */
export class SlidingSecond {
  readonly #times: number[] = [];
  #oldest = 0;

  add(atMs: number): void {
    this.#times.push(atMs);
  }

  countAt(atMs: number): number {
    while ((this.#times[this.#oldest] ?? Infinity) <= atMs - 1000) this.#oldest++;
    if (this.#oldest * 2 > this.#times.length) {
      this.#times.splice(0, this.#oldest);
      this.#oldest = 0;
    }
    return this.#times.length - this.#oldest;
  }
}
