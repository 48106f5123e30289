export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const recent = new Map<number, string>();

/** Cached, because the messages of one batch share their times, and formatting one costs as much as storing a column. */
export function isoTime(atMs: number): string {
  let text = recent.get(atMs);
  if (text === undefined) {
    if (recent.size >= 16) recent.clear();
    text = new Date(atMs).toISOString();
    recent.set(atMs, text);
  }
  return text;
}
