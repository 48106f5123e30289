import type { SlotStatus } from './schemas/status.js';

const RECENT_READINGS = 5;

type Phases = SlotStatus['time'];

/** Where slots spend their time. A request that hangs counts as it goes, not only when it ends. */
export class SlotTime {
  /** Slot-milliseconds since the start. */
  readonly totalMs: Phases = { idle: 0, committing: 0, connecting: 0, provider: 0 };
  private connecting = 0;
  private atProvider = 0;
  private countedUntilMs = 0;
  private offeredMs = 0;
  private readAtMs: number | undefined;
  private readonly readings: Phases[] = [];

  committed(chosenAtMs: number, nowMs: number): void {
    this.countUntil(nowMs);
    this.totalMs.committing += nowMs - chosenAtMs;
    this.connecting += 1;
  }

  wrote(nowMs: number): void {
    this.countUntil(nowMs);
    this.connecting -= 1;
    this.atProvider += 1;
  }

  ended(wasWritten: boolean, nowMs: number): void {
    this.countUntil(nowMs);
    if (wasWritten) this.atProvider -= 1;
    else this.connecting -= 1;
  }

  /** About once a second, with the number of slots that there have been since the last time. */
  read(slots: number, nowMs: number): void {
    const { totalMs } = this;
    this.countUntil(nowMs);
    this.offeredMs += slots * (nowMs - (this.readAtMs ?? nowMs));
    this.readAtMs = nowMs;
    totalMs.idle = Math.max(totalMs.idle, this.offeredMs - totalMs.committing - totalMs.connecting - totalMs.provider);
    if (this.readings.push({ ...totalMs }) > RECENT_READINGS) this.readings.shift();
  }

  /** The parts of the last few seconds. */
  recent(): Phases {
    const spent = (phase: keyof Phases): number =>
      (this.readings.at(-1)?.[phase] ?? 0) - (this.readings[0]?.[phase] ?? 0);
    const busyMs = spent('committing') + spent('connecting') + spent('provider');
    const part = (phase: keyof Phases): number => (busyMs === 0 ? 0 : spent(phase) / (busyMs + spent('idle')));
    const idle = busyMs === 0 ? 1 : part('idle');
    return { idle, committing: part('committing'), connecting: part('connecting'), provider: part('provider') };
  }

  private countUntil(nowMs: number): void {
    this.totalMs.connecting += this.connecting * (nowMs - this.countedUntilMs);
    this.totalMs.provider += this.atProvider * (nowMs - this.countedUntilMs);
    this.countedUntilMs = nowMs;
  }
}
