import { HOUR_MS } from '../core/time.js';

/** Node fires a longer timer at once. Waking early is harmless. */
const LONGEST_MS = HOUR_MS;

/** One timer, kept at the earliest moment that it has been asked for. */
export class WakeTimer {
  private timer: NodeJS.Timeout | undefined;
  private atMs = Infinity;

  constructor(private readonly wake: () => void) {}

  /** Both on the same clock. */
  wakeAt(atMs: number, nowMs: number): void {
    if (atMs >= this.atMs) return;
    this.stop();
    this.atMs = atMs;
    this.timer = setTimeout(
      () => {
        this.atMs = Infinity;
        this.wake();
      },
      Math.min(LONGEST_MS, Math.max(0, Math.ceil(atMs - nowMs))),
    );
  }

  stop(): void {
    clearTimeout(this.timer);
    this.atMs = Infinity;
  }
}
