import { HOUR_MS, MINUTE_MS } from '../core/time.js';
import { asList, asObject, type JsonObject, parseJson } from '../schema/json.js';

// What a reply's headers say about when to call again.

export type HeaderReader = (lowerCaseName: string) => string | undefined;

/** Meta's allowances roll over an hour, so a longer wait is a mistake, and must not stop a number for days. */
const LONGEST_WAIT_MS = HOUR_MS;
const PERCENTAGES = ['call_count', 'total_cputime', 'total_time'];

export function retryAfterMs(header: HeaderReader): number | undefined {
  const text = header('retry-after')?.trim();
  if (!text) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) return capped(Number(text) * 1000);
  // Against the reply's own date, so that our clock need not agree with the provider's.
  return capped(Date.parse(text) - (Date.parse(header('date') ?? '') || Date.now()));
}

/** How long to wait, if the usage headers say that the account's or the app's allowance is spent. */
export function allowanceWaitMs(header: HeaderReader): number | undefined {
  const business = header('x-business-use-case-usage');
  const app = header('x-app-usage');
  if (business === undefined && app === undefined) return undefined;
  let waitMs = app === undefined ? 0 : waitOf(asObject(parseJson(app)));
  for (const usages of Object.values(asObject(parseJson(business ?? '{}')))) {
    for (const usage of asList(usages)) waitMs = Math.max(waitMs, waitOf(asObject(usage)));
  }
  return capped(waitMs);
}

function waitOf(usage: JsonObject): number {
  // Template and account reads have an allowance of their own, which does not stop sends.
  if (usage.type === 'whatsapp_business_management') return 0;
  const minutes = usage.estimated_time_to_regain_access;
  if (typeof minutes === 'number' && minutes > 0) return minutes * MINUTE_MS;
  const spent = PERCENTAGES.some((key) => typeof usage[key] === 'number' && usage[key] >= 100);
  return spent ? MINUTE_MS : 0;
}

function capped(ms: number): number | undefined {
  return ms > 0 ? Math.min(Math.ceil(ms), LONGEST_WAIT_MS) : undefined;
}
