import type { LaneSettings } from './settings.js';
import { DAY_MS } from './time.js';

/** For how long an event or a forward is tried. */
export const GIVE_UP_MS = 3 * DAY_MS;

/** Doubles from `first` to `max`. `jitter`, from 0 to 1, spreads retries over the upper half of the wait. */
export function backoffMs(retry: Omit<LaneSettings['retry'], 'attempts'>, failures: number, jitter: number): number {
  const ceilingMs = Math.min(retry.maxMs, retry.firstMs * 2 ** (failures - 1));
  return Math.ceil(ceilingMs * (0.5 + jitter / 2));
}

/** 1, 4, 16, 64 and then 256 seconds, as the provider advises for a recipient's limit. */
export function steepBackoffMs(refusals: number): number {
  return 1000 * 4 ** Math.min(refusals - 1, 4);
}
