/** Time for the last step to show its effect. */
const GROW_EVERY_MS = 1000;
const SHRINK_EVERY_MS = 10_000;

export interface SlotSize {
  slots: number;
  changedAtMs: number;
  /** When a lane last missed its target for want of slots. */
  wantedAtMs: number;
}

/** Doubles the slots while they are why a lane is late, and then halves them, slowly, back to the configured size. */
export function resizeSlots(
  size: SlotSize,
  isWanted: boolean,
  bounds: { slots: number; maxSlots: number },
  nowMs: number,
): SlotSize {
  const wantedAtMs = isWanted ? nowMs : size.wantedAtMs;
  let factor = 1;
  if (isWanted && nowMs - size.changedAtMs >= GROW_EVERY_MS) factor = 2;
  if (nowMs - Math.max(wantedAtMs, size.changedAtMs) >= SHRINK_EVERY_MS) factor = 0.5;
  const slots = Math.max(bounds.slots, Math.min(bounds.maxSlots, Math.floor(size.slots * factor)));
  return { slots, changedAtMs: slots === size.slots ? size.changedAtMs : nowMs, wantedAtMs };
}
