import { MINUTE_MS } from './time.js';

const DAY_MINUTES = 24 * 60;

/** Local times as `HH:MM`. A window whose `to` is before its `from` runs over midnight. */
export interface SendWindow {
  from: string;
  to: string;
  timeZone?: string;
  timeZoneColumn?: string;
}

const formats = new Map<string, Intl.DateTimeFormat>();

function localMinute(timeZone: string, atMs: number): number {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short', hourCycle: 'h23' });
  formats.set(timeZone, format);
  return minuteOf(format.format(atMs));
}

function minuteOf(time: string): number {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3, 5));
}

function minutesBetween(from: number, to: number): number {
  return (to - from + DAY_MINUTES) % DAY_MINUTES;
}

/** Whether the window is open, and a time up to which that stays so. */
export function windowAt(window: SendWindow, timeZone: string, nowMs: number): { open: boolean; untilMs: number } {
  const now = localMinute(timeZone, nowMs);
  const state = stateAt(window, now, nowMs, DAY_MINUTES);
  const minutes = state.untilMs / MINUTE_MS - Math.floor(nowMs / MINUTE_MS);
  const clocksChange = localMinute(timeZone, state.untilMs) !== (now + minutes) % DAY_MINUTES;
  // Half an hour at a time, the change to or from summer time is never stepped over.
  return clocksChange ? stateAt(window, now, nowMs, 30 - (now % 30)) : state;
}

function stateAt(window: SendWindow, now: number, nowMs: number, mostMinutes: number) {
  const [from, to] = [minuteOf(window.from), minuteOf(window.to)];
  const open = minutesBetween(from, now) < (minutesBetween(from, to) || DAY_MINUTES);
  const minutes = Math.min(minutesBetween(now, open ? to : from) || DAY_MINUTES, mostMinutes);
  return { open, untilMs: (Math.floor(nowMs / MINUTE_MS) + minutes) * MINUTE_MS };
}

export function windowOpensAtMs(window: SendWindow, timeZone: string, nowMs: number): number {
  let atMs = nowMs;
  for (let at = windowAt(window, timeZone, atMs); !at.open; at = windowAt(window, timeZone, atMs)) atMs = at.untilMs;
  return atMs;
}
