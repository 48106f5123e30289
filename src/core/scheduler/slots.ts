import { portionOf, type Settings } from '../settings.js';
import { type Lane, perLane } from '../words.js';

/** How many slots a lane and those below it may fill. What is left is reserved for the lanes above. */
export type SlotLimits = Record<Lane, number>;

export function slotLimits(slots: number, lanes: Settings['lanes']): SlotLimits {
  const reserved = (lane: Lane): number => Math.floor(portionOf(lanes[lane].reservedSlots, slots));
  return {
    critical: slots,
    interactive: Math.max(1, slots - reserved('critical')),
    bulk: Math.max(1, slots - reserved('critical') - reserved('interactive')),
  };
}

export class SlotUse {
  readonly byLane = perLane(() => 0);

  get total(): number {
    return this.byLane.critical + this.byLane.interactive + this.byLane.bulk;
  }

  hasRoom(lane: Lane, limits: SlotLimits): boolean {
    const { interactive, bulk } = this.byLane;
    if (this.total >= limits.critical) return false;
    if (lane === 'critical') return true;
    return interactive + bulk < limits.interactive && (lane === 'interactive' || bulk < limits.bulk);
  }
}
