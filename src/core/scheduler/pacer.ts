import { Alarm, type Alarms } from './alarms.js';
import type { Stream } from './parts.js';
import { StreamRotation } from './stream-rotation.js';
import { CATCH_UP_MS } from './tokens.js';

/**
 * Holds the streams of a tenant or a campaign to its own rate, which may be below one a second.
 * A stream gets a permit before it asks its number for a token, so one on a busy number cannot lose its turn here.
 */
export class Pacer {
  private gapMs = 0;
  private lastAtMs = -Infinity;
  private readonly waiting = new StreamRotation();
  private readonly permitted = new WeakSet<Stream>();
  private readonly alarm = new Alarm((nowMs) => this.release(nowMs));

  constructor(
    private readonly alarms: Alarms,
    private readonly onPermit: (stream: Stream, nowMs: number) => void,
  ) {}

  setRate(rate = Infinity): void {
    this.gapMs = 1000 / rate;
    this.setAlarm();
  }

  /** Whether a stream would get a permit at once. */
  isReady(nowMs: number): boolean {
    return this.waiting.isEmpty && this.lastAtMs + this.gapMs <= nowMs;
  }

  /** Whether the stream has a permit. If not, it waits here until `onPermit`. */
  admit(stream: Stream, nowMs: number): boolean {
    if (this.permitted.has(stream)) return true;
    if (this.isReady(nowMs)) {
      this.permit(stream, nowMs);
      return true;
    }
    this.waiting.add(stream);
    this.setAlarm();
    return false;
  }

  use(stream: Stream, nowMs: number): void {
    this.permitted.delete(stream);
    // A permit that was kept through a hold or a pause must not be followed at once by the next.
    if (nowMs - this.lastAtMs > this.gapMs + CATCH_UP_MS) this.lastAtMs = nowMs;
  }

  /** For a permit that led to no request, such as that of a row which was skipped. */
  refund(): void {
    this.lastAtMs -= this.gapMs;
    this.setAlarm();
  }

  private permit(stream: Stream, nowMs: number): void {
    const dueAtMs = this.lastAtMs + this.gapMs;
    this.lastAtMs = nowMs - dueAtMs > CATCH_UP_MS ? nowMs : dueAtMs;
    this.permitted.add(stream);
  }

  private release(nowMs: number): void {
    const stream = this.lastAtMs + this.gapMs <= nowMs ? this.waiting.take() : undefined;
    if (stream) {
      this.permit(stream, nowMs);
      this.onPermit(stream, nowMs);
    }
    this.setAlarm();
  }

  private setAlarm(): void {
    this.alarms.set(this.alarm, this.waiting.isEmpty ? Infinity : this.lastAtMs + this.gapMs);
  }
}
