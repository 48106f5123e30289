import { Alarm, type Alarms } from '../core/scheduler/alarms.js';
import type { StreamKey } from '../core/scheduler/parts.js';

const STEP_MS = 40;
/** In one step. Below this, each arrival is read at once. */
const MANY = 40;

/**
 * Bulk that arrives a message or two at a time would be read, begun and recorded that way, which costs more CPU.
 * So while it arrives that fast, its streams are read once in each step.
 */
export class BulkArrivals {
  private readonly waiting = new Map<number, StreamKey>();
  private readonly alarm = new Alarm(() => this.release());
  private stepEndsMs = -Infinity;
  private count = 0;
  private lastCount = 0;

  constructor(
    private readonly alarms: Alarms,
    private readonly read: (key: StreamKey) => void,
  ) {}

  add(key: StreamKey, nowMs: number): void {
    if (nowMs >= this.stepEndsMs) {
      this.lastCount = nowMs < this.stepEndsMs + STEP_MS ? this.count : 0;
      this.count = 0;
      this.stepEndsMs = nowMs + STEP_MS;
    }
    this.count += 1;
    if (this.lastCount < MANY) this.read(key);
    else {
      if (this.waiting.size === 0) this.alarms.set(this.alarm, this.stepEndsMs);
      this.waiting.set(key.id, key);
    }
  }

  private release(): void {
    for (const key of this.waiting.values()) this.read(key);
    this.waiting.clear();
  }
}
