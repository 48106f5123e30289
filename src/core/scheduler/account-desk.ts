import type { Stop } from '../hold.js';
import { LANES, type Lane, perLane } from '../words.js';
import { Alarm } from './alarms.js';
import { Dealer } from './dealer.js';
import { BIT } from './lane-round.js';
import type { Floor, NumberDesk } from './number-desk.js';
import { UniqueRing } from './ring.js';
import { Tokens } from './tokens.js';

const RESERVE = { fraction: 0.05 };

/** Deals an account's rate, where it has one: to a lane by its own round, then to its numbers in rotation. */
export class AccountDesk {
  readonly numbers = new Set<NumberDesk>();
  dealer: Dealer | undefined;
  stops: readonly Stop[] = [];
  private readonly lines = perLane(() => new UniqueRing<NumberDesk>());
  private readonly alarm = new Alarm(() => this.stir());

  constructor(private readonly floor: Floor) {}

  setRate(rate: number | undefined, nowMs: number): void {
    this.dealer = rate === undefined ? undefined : (this.dealer ?? new Dealer(new Tokens(Infinity), this.floor.rules));
    if (rate !== undefined) this.dealer?.tokens.setRate(rate, RESERVE, nowMs);
    this.stirNumbers();
  }

  stir(): void {
    if (this.dealer) this.floor.stirred.add(this);
  }

  stirNumbers(): void {
    for (const number of this.numbers) number.stir();
  }

  enlist(number: NumberDesk, lane: Lane): void {
    this.lines[lane].add(number);
    number.blockedBy[lane] = 'account_rate';
    this.stir();
  }

  /** Deals at most one token, and says whether it did. */
  deal(nowMs: number): boolean {
    const { dealer } = this;
    while (dealer) {
      let waiting = 0;
      for (const lane of LANES) if (this.lines[lane].size > 0) waiting |= BIT[lane];
      const lane = dealer.pick(waiting, 0, nowMs);
      if (!lane) {
        this.floor.alarms.set(this.alarm, dealer.retryAtMs);
        return false;
      }
      const number = this.lines[lane].take() as NumberDesk;
      if (number.dealFor(lane, { dealer, usedReserve: dealer.usesReserve }, nowMs)) {
        dealer.tokens.take(dealer.usesReserve, nowMs);
        number.stir();
        return true;
      }
      dealer.refund(lane);
    }
    return false;
  }
}
