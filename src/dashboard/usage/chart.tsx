import type { VNode } from 'preact';
import type { UsageRow } from '../../features/usage/schemas.js';
import { Key, type Part } from '../ui/marks.js';
import { figure, inWords, sum } from '../words/format.js';
import { dayName } from './period.js';
import { totalsBy } from './totals.js';

/** Each has the colour of the lane that most of it goes in. */
const COLORS: Record<string, string> = {
  marketing: 'bulk',
  authentication: 'critical',
  service: 'interactive',
  utility: 'neutral',
};

function partsOf(rows: UsageRow[]): Part[] {
  return totalsBy('category', rows)
    .map(({ name, messages }) => ({ name: inWords(name), value: messages, color: COLORS[name] ?? 'faint' }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** A column for each day, stacked by category. */
export function UsageChart({ days, rows }: { days: string[]; rows: UsageRow[] }): VNode {
  const columns = days.map((day) => ({ day, parts: partsOf(rows.filter((row) => row.day === day)) }));
  const most = Math.max(...columns.map(({ parts }) => sum(parts.map(({ value }) => value))));
  return (
    <div class="stack tight">
      <small>{figure(most)} on the busiest day</small>
      <div class="columns">
        {columns.map(({ day, parts }) => {
          const counts = parts.map(({ name, value }) => `${name} ${figure(value)}`).join(', ');
          const label = `${dayName(day)}: ${counts || 'none'}`;
          return (
            <div key={day} role="img" aria-label={label} title={label}>
              {parts.map(({ name, value, color }) => (
                <span key={name} class={color} style={{ height: `${(100 * value) / most}%` }} />
              ))}
            </div>
          );
        })}
      </div>
      <div class="heading">
        {[0, days.length >> 1, -1].map((index) => (
          <small key={index}>{dayName(days.at(index) as string)}</small>
        ))}
      </div>
      <Key parts={partsOf(rows)} format={figure} />
    </div>
  );
}
