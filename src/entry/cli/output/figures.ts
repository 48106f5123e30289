import { DAY_MS, HOUR_MS } from '../../../core/time.js';
import { type Piece, styled } from './text.js';

const UNITS = [
  { name: 'd', ms: DAY_MS },
  { name: 'h', ms: HOUR_MS },
  { name: 'min', ms: 60_000 },
  { name: 's', ms: 1000 },
];

export function count(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function percent(share: number): string {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(share * 100)}%`;
}

/** An ISO time without its milliseconds. */
export function time(iso: string): string {
  return iso.replace(/\.\d+Z$/, 'Z');
}

/** As people say it: `12 ms`, `3.4 s`, `2 min 5 s`, `3 h 20 min`. */
export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  let leftMs = Math.round(ms / 1000) * 1000;
  const parts = UNITS.filter((unit, index) => leftMs >= unit.ms || index === UNITS.length - 1).slice(0, 2);
  return parts
    .map(({ name, ms: unitMs }) => {
      const amount = Math.floor(leftMs / unitMs);
      leftMs -= amount * unitMs;
      return amount > 0 ? `${amount} ${name}` : '';
    })
    .join(' ')
    .trim();
}

/** Moves by eighths of a character, so that a long campaign is seen to move. */
export function bar(done: number, total: number, width = 24): Piece[] {
  const eighths = total > 0 ? Math.floor(Math.min(1, done / total) * width * 8) : 0;
  const filled = '█'.repeat(Math.floor(eighths / 8)) + ' ▏▎▍▌▋▊▉'.charAt(eighths % 8).trim();
  return [styled('cyan', filled), styled('dim', '░'.repeat(width - filled.length))];
}
