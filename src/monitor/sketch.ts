import { sum } from '../core/collections.js';

/** Buckets for each doubling. A quantile is then within about 2 % of the truth. */
const STEPS = 16;

/**
 * Waits counted in buckets that widen as they rise, so that seconds, tenants and nodes can simply be added up.
 * Only the buckets in use are listed: most sketches have one or two, and there can be thousands a second.
 */
export type Sketch = [bucket: number, count: number][];

export function addWait(sketch: Sketch, ms: number): void {
  addTo(sketch, Math.round(Math.log2(ms + 1) * STEPS), 1);
}

export function mergeInto(sketch: Sketch, other: Sketch): void {
  for (const [bucket, count] of other) addTo(sketch, bucket, count);
}

export function quantileMs(sketch: Sketch, quantile: number): number | null {
  let left = quantile * sum(sketch, ([, count]) => count);
  for (const [bucket, count] of sketch.toSorted((a, b) => a[0] - b[0])) {
    left -= count;
    if (left <= 0) return Math.round(2 ** (bucket / STEPS) - 1);
  }
  return null;
}

function addTo(sketch: Sketch, bucket: number, count: number): void {
  const entry = sketch.findLast((each) => each[0] === bucket);
  if (entry) entry[1] += count;
  else sketch.push([bucket, count]);
}
