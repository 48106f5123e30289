import { invalid } from '../core/refusal.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../core/time.js';

// Apart from the schemas, so that the command line can read a duration without loading them.

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };
const LONGEST_DURATION_DAYS = 36_500;
export const DURATION = /^(\d{1,12}(?:\.\d{1,6})?)(ms|s|m|h|d)$/;
export const EXPECTED_DURATION = 'a duration in ms, s, m, h or d, such as 30s';

/** In whole milliseconds. */
export function parseDuration(text: string, path = 'The duration'): number {
  const [, amount, unit = ''] = DURATION.exec(text) ?? [];
  const ms = Math.round(Number(amount) * (MS_PER_UNIT[unit] ?? Number.NaN));
  if (ms <= LONGEST_DURATION_DAYS * DAY_MS) return ms;
  const message = Number.isNaN(ms)
    ? `is not valid. Write ${EXPECTED_DURATION}.`
    : `is too long. Write at most ${LONGEST_DURATION_DAYS}d.`;
  throw invalid([{ path, message }]);
}
