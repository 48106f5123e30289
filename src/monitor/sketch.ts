/** Buckets for each doubling. A quantile is then within about 2 % of the truth. */
const STEPS = 16;

/** Waits counted in buckets that widen as they rise, so that seconds, tenants and nodes can simply be added up. */
export type Sketch = Record<number, number>;

export function bucketOf(ms: number): number {
  return Math.round(Math.log2(ms + 1) * STEPS);
}

export function addTo(sketch: Sketch, bucket: number, count = 1): void {
  sketch[bucket] = (sketch[bucket] ?? 0) + count;
}

export function mergeInto(sketch: Sketch, other: Sketch): void {
  for (const bucket in other) addTo(sketch, Number(bucket), other[bucket]);
}

export function quantileMs(sketch: Sketch, quantile: number): number | null {
  // Whole-number keys are listed in rising order.
  const buckets = Object.entries(sketch);
  let left = quantile * buckets.reduce((sum, [, count]) => sum + count, 0);
  for (const [bucket, count] of buckets) {
    left -= count;
    if (left <= 0) return Math.round(2 ** (Number(bucket) / STEPS) - 1);
  }
  return null;
}
