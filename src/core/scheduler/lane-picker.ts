import { LANES, type Lane, perLane } from '../words.js';
import { BIT, LaneRound, type LaneRules, type LaneSet } from './lane-round.js';
import type { Tokens } from './tokens.js';

/** Decides which lane gets the next token of one number or account. */
export class LanePicker {
  /** After `pick` has found no token: when to ask again. */
  retryAtMs = Infinity;
  /** Whether the last pick may dip into the reserve. */
  usesReserve = false;
  private readonly round: LaneRound;
  /** Tokens assigned in a row while both bulk and an urgent lane were waiting. */
  private urgentRun = 0;
  private readonly readyAtMs = perLane(() => 0);

  constructor(
    readonly tokens: Tokens,
    rules: LaneRules,
  ) {
    this.round = new LaneRound(rules);
  }

  /** Spends a turn of one of the `waiting` lanes. The caller then takes the token. */
  pick(waiting: LaneSet, promoted: LaneSet, nowMs: number): Lane | undefined {
    const urgentAtMs = waiting & ~BIT.bulk ? this.tokens.readyAtMs(true, nowMs) : Infinity;
    const pacedAtMs = waiting & BIT.bulk ? this.tokens.readyAtMs(false, nowMs) : Infinity;
    // A burst has the reserve to itself. Once it outlasts the reserve, bulk competes for every token by weight.
    const bulkCompetes = this.urgentRun >= this.tokens.reserve;
    this.readyAtMs.critical = this.readyAtMs.interactive = urgentAtMs;
    this.readyAtMs.bulk = bulkCompetes ? Math.min(urgentAtMs, pacedAtMs) : pacedAtMs;

    let ready = 0;
    for (const lane of LANES) if (this.readyAtMs[lane] <= nowMs) ready |= BIT[lane] & waiting;
    this.retryAtMs = Math.min(urgentAtMs, pacedAtMs);
    if (ready === 0) return undefined;

    const lane = this.round.pick(ready, promoted & ready);
    this.usesReserve = lane !== 'bulk' || pacedAtMs > nowMs;
    this.urgentRun = waiting & BIT.bulk && waiting !== BIT.bulk ? this.urgentRun + 1 : 0;
    return lane;
  }

  refund(lane: Lane): void {
    this.round.refund(lane);
  }
}
