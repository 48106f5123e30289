import type { ProbedHold } from '../hold.js';
import { LANES, type Lane, perLane } from '../words.js';
import { Alarm } from './alarms.js';
import { LanePicker } from './lane-picker.js';
import { BIT } from './lane-round.js';
import type { NumberScheduler, SharedState } from './number-scheduler.js';
import { UniqueRing } from './ring.js';
import { Tokens } from './tokens.js';

const RESERVE = { fraction: 0.05 };

/** Assigns an account's rate, where it has one: to a lane by its own round, then to its numbers in rotation. */
export class AccountScheduler {
  readonly numbers = new Set<NumberScheduler>();
  picker: LanePicker | undefined;
  /** It has left the settings, and goes with its last number. */
  isRemoved = false;
  holds: readonly ProbedHold[] = [];
  private readonly waiting = perLane(() => new UniqueRing<NumberScheduler>());
  private readonly alarm = new Alarm(() => this.markDirty());

  constructor(private readonly shared: SharedState) {}

  get tokens(): Tokens | undefined {
    return this.picker?.tokens;
  }

  setRate(rate: number | undefined, nowMs: number): void {
    this.picker = rate === undefined ? undefined : (this.picker ?? new LanePicker(new Tokens(), this.shared.rules));
    if (rate !== undefined) this.picker?.tokens.setRate(rate, RESERVE, nowMs);
    this.markNumbersDirty();
  }

  markDirty(): void {
    if (this.picker) this.shared.dirty.add(this);
  }

  markNumbersDirty(): void {
    for (const number of this.numbers) number.markDirty();
  }

  requestToken(number: NumberScheduler, lane: Lane): void {
    this.waiting[lane].add(number);
    number.blockedBy[lane] = 'account_rate';
    this.markDirty();
  }

  /** Assigns at most one token, and says whether it did. */
  assignToken(nowMs: number): boolean {
    const { picker } = this;
    while (picker) {
      let waiting = 0;
      for (const lane of LANES) if (this.waiting[lane].size > 0) waiting |= BIT[lane];
      const lane = picker.pick(waiting, 0, nowMs);
      if (!lane) {
        this.shared.alarms.set(this.alarm, picker.retryAtMs);
        return false;
      }
      const number = this.waiting[lane].take() as NumberScheduler;
      if (number.assignFor(lane, { picker, usedReserve: picker.usesReserve }, nowMs)) {
        picker.tokens.take(picker.usesReserve, nowMs);
        number.markDirty();
        return true;
      }
      picker.refund(lane);
    }
    return false;
  }
}
