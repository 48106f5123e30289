export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const seconds = new Map<number, string>();

/** Whole seconds are cached, because formatting a date costs as much as storing several columns. */
export function isoTime(atMs: number): string {
  const second = Math.floor(atMs / 1000);
  let text = seconds.get(second);
  if (text === undefined) {
    if (seconds.size >= 256) seconds.clear();
    text = new Date(second * 1000).toISOString().slice(0, -'000Z'.length);
    seconds.set(second, text);
  }
  return `${text}${String(Math.floor(atMs - second * 1000)).padStart(3, '0')}Z`;
}

const UNITS = [
  ['days', DAY_MS],
  ['h', HOUR_MS],
  ['min', MINUTE_MS],
  ['s', 1000],
] as const;

export function inFittingUnit(ms: number): [amount: number, unit: string] {
  const [unit, unitMs] = UNITS.find(([name, size]) => ms >= (name === 'days' ? 2 : 1) * size) ?? ['ms', 1];
  return [ms / unitMs, unit];
}
