import { DAY_MS } from '../../core/time.js';

const MONTHS_OFFERED = 13;
const RECENT_DAYS = 30;

const monthAndYear = new Intl.DateTimeFormat(undefined, { month: 'long', year: 'numeric', timeZone: 'UTC' });
const dayAndMonth = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });

export const monthName = (month: string): string => monthAndYear.format(new Date(month));
export const dayName = (day: string): string => dayAndMonth.format(new Date(day));

/** Such as `2030-01`, newest first. */
export function monthsUpTo(now: string): string[] {
  const date = new Date(now);
  return Array.from({ length: MONTHS_OFFERED }, (_, back) =>
    new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() - back)).toISOString().slice(0, 7),
  );
}

/** The days of a month or, with none, the latest 30. They are in UTC, as usage is. */
export function daysOf(month: string | undefined, now: string): string[] {
  const firstMs = month ? Date.parse(month) : Date.parse(now) - (RECENT_DAYS - 1) * DAY_MS;
  const days = Array.from({ length: 31 }, (_, index) => new Date(firstMs + index * DAY_MS).toISOString().slice(0, 10));
  return month ? days.filter((day) => day.startsWith(month)) : days.slice(0, RECENT_DAYS);
}
