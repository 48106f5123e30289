import type { Schedule } from '../../core/campaign-states.js';
import { columnsOf, compileContent } from '../../core/fill.js';
import { invalid } from '../../core/refusal.js';
import type { SendWindow } from '../../core/send-window.js';
import { timeZoneReader } from '../../recipients/time-zones.js';
import { nestsPast } from '../../schema/json.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { type Inspection, inspectContent, MAX_NESTING } from '../../whatsapp/content.js';
import { contentJsonOf } from '../messages/drafts.js';
import type { CampaignChanges } from './schemas.js';

const MAX_COLUMNS = 200;

/** A copy as plain data, so that a getter or a proxy cannot show one thing to the checks and another to the store. */
export function copyOf(request: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(request ?? null, refuseNonFinite));
  } catch (error) {
    const [cause] = String((error as Error | undefined)?.message).split('\n');
    throw invalid([
      { path: 'body', message: `cannot be written as JSON (${cause}). Its content and times must be plain data.` },
    ]);
  }
}

/** JSON would make it null, which clears a field. */
function refuseNonFinite(key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${key} is ${value}`);
  return value;
}

/** Refuses content that no row could be sent with, and defaults that it has no use for. */
export function checkContent(content: unknown, defaults: Record<string, string> = {}): void {
  inspectUnfilled(content);
  if (hasNul(content)) throw invalid([{ path: 'content', message: 'holds a NUL character. Remove it.' }]);
  const columns = columnsOf(content);
  const unused = Object.keys(defaults).filter((name) => !columns.includes(name));
  if (unused.length === 0) return;
  throw invalid(
    unused.map((name) => ({
      path: `defaults.${name}`,
      message: 'is for a column that the content does not use. Remove it.',
    })),
  );
}

function hasNul(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('\0');
  return typeof value === 'object' && value !== null && Object.values(value).some(hasNul);
}

/** Inspects content with the shortest value in each column, so that it is refused only if no row could fit it. */
export function inspectUnfilled(content: unknown): Inspection {
  if (nestsPast(content, MAX_NESTING)) return inspectContent(content, 'content');
  contentJsonOf(content, 'content');
  const columns = columnsOf(content);
  if (columns.length > MAX_COLUMNS) {
    throw invalid([{ path: 'content', message: `uses ${columns.length} columns. Use at most ${MAX_COLUMNS}.` }]);
  }
  return inspectContent(JSON.parse(compileContent(content)(columns.map(() => '1'))), 'content');
}

/** Has a key for each field that was given. A null gives `undefined`, which clears it. */
export function scheduleOf({ sendAt, expiresAt, sendWindow, rate }: CampaignChanges): Schedule {
  const schedule: Schedule = {};
  if (sendAt !== undefined) schedule.sendAtMs = sendAt === null ? undefined : parseTimestamp(sendAt, 'sendAt');
  if (expiresAt !== undefined) {
    schedule.expiresAtMs = expiresAt === null ? undefined : parseTimestamp(expiresAt, 'expiresAt');
  }
  if (sendWindow !== undefined) schedule.sendWindow = sendWindow === null ? undefined : checkedWindow(sendWindow);
  if (rate !== undefined) schedule.rate = rate ?? undefined;
  return schedule;
}

function checkedWindow(window: SendWindow): SendWindow {
  const refuse = (field: string, message: string): never => {
    throw invalid([{ path: `sendWindow${field}`, message }]);
  };
  if (window.from === window.to) refuse('.to', 'is the same as from. To send at all hours, leave the window out.');
  if ((window.timeZone === undefined) === (window.timeZoneColumn === undefined)) {
    refuse('', 'needs a timeZone, such as Europe/London, or a timeZoneColumn. Write one of the two.');
  }
  if (window.timeZone === undefined) return window;
  const timeZone =
    timeZoneReader()(window.timeZone) ??
    refuse('.timeZone', 'is not a time zone’s full name. Write one such as America/Sao_Paulo.');
  return { ...window, timeZone };
}
