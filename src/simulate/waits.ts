export interface Waits {
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
}

/** By nearest rank, so each figure is a wait that happened. All 0 for no waits. */
export function summarizeWaits(waitsMs: number[]): Waits {
  const sorted = Float64Array.from(waitsMs).sort();
  const at = (fraction: number): number => Math.round(sorted[Math.ceil(fraction * sorted.length) - 1] ?? 0);
  return { p50Ms: at(0.5), p99Ms: at(0.99), maxMs: at(1) };
}
