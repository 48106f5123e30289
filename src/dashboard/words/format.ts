import { inFittingUnit } from '../../core/time.js';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const fine = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const regions = new Intl.DisplayNames('en', { type: 'region' });

/** With a decimal only where it says something. */
export const figure = (value: number): string => (value < 10 ? fine : whole).format(value);

export const counted = (count: number, noun: string): string => `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Rounded down, so that 100% means all. */
export const percent = (part: number, total: number): string => `${total > 0 ? Math.floor((100 * part) / total) : 0}%`;

export function duration(ms: number): string {
  const [amount, unit] = inFittingUnit(ms);
  return `${figure(amount)}\u00a0${unit}`;
}

export const countryName = (code: string): string | undefined =>
  /^[A-Z]{2}$/.test(code) ? regions.of(code) : undefined;

/** In the reader's time zone, and without the date if that is today. */
export function moment(time: string | number): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? timeOfDay : dateAndTime).format(date);
}

/** `not_on_whatsapp` becomes `Not on WhatsApp`. */
export function inWords(name: string): string {
  const words = name.replaceAll('_', ' ').replace('whatsapp', 'WhatsApp');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
