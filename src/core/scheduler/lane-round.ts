import type { Settings } from '../settings.js';
import { LANES, type Lane, perLane } from '../words.js';

export type LaneRules = Pick<Settings, 'policy' | 'lanes'>;

/** A set of lanes as bits. A lower bit is a more urgent lane. */
export type LaneSet = number;
export const BIT: Record<Lane, LaneSet> = { critical: 1, interactive: 2, bulk: 4 };

function mostUrgent(lanes: LaneSet): Lane {
  if (lanes & BIT.critical) return 'critical';
  return lanes & BIT.interactive ? 'interactive' : 'bulk';
}

/** Shares one resource among the lanes. Each round gives a lane as many turns as its weight, most urgent first. */
export class LaneRound {
  private readonly credit = perLane(() => 0);

  constructor(private readonly rules: LaneRules) {}

  /** Spends a turn of one of the `ready` lanes, of which there must be one. A `promoted` lane goes first. */
  pick(ready: LaneSet, promoted: LaneSet): Lane {
    const candidates = this.rules.policy === 'strict' ? BIT[mostUrgent(ready)] | promoted : ready;
    // A lane with nothing ready lends its turns: the round ends without it, and it saves none for the next.
    if (this.withCredit(candidates) === 0) for (const lane of LANES) this.credit[lane] = this.rules.lanes[lane].weight;
    // Promotion also needs credit, or ten thousand ageing tenants would crowd out the replies.
    const funded = this.withCredit(candidates);
    const lane = mostUrgent(funded & promoted || funded);
    this.credit[lane] -= 1;
    return lane;
  }

  /** Gives back a turn that sent nothing. */
  refund(lane: Lane): void {
    this.credit[lane] = Math.min(this.credit[lane] + 1, this.rules.lanes[lane].weight);
  }

  private withCredit(lanes: LaneSet): LaneSet {
    let funded = 0;
    for (const lane of LANES) if (this.credit[lane] > 0) funded |= BIT[lane];
    return funded & lanes;
  }
}
