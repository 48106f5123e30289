import { monitorEventLoopDelay } from 'node:perf_hooks';

/** Coarse, so that an idle node stays idle. */
const RESOLUTION_MS = 50;
const RECENT_READINGS = 5;

/** How late the scheduler's thread has been in getting to a timer. */
export class LoopDelay {
  private readonly histogram = monitorEventLoopDelay({ resolution: RESOLUTION_MS });
  private readonly readingsMs: number[] = [];

  constructor() {
    this.histogram.enable();
  }

  get worstMs(): number {
    return Math.max(0, ...this.readingsMs);
  }

  read(): void {
    const delayMs = Math.round((this.histogram.max / 1e6 - RESOLUTION_MS) * 10) / 10;
    if (this.readingsMs.push(delayMs) > RECENT_READINGS) this.readingsMs.shift();
    this.histogram.reset();
  }

  stop(): void {
    this.histogram.disable();
  }
}
