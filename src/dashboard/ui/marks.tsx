import type { VNode } from 'preact';
import type { Lane } from '../../core/words.js';
import { inWords, sum } from '../words/format.js';
import type { Tone } from '../words/names.js';

export function Badge({ tone, name }: { tone: Tone; name: string }): VNode {
  return <span class={`badge ${tone}`}>{inWords(name)}</span>;
}

export function LaneName({ lane }: { lane: Lane }): VNode {
  return <span class={`keyed ${lane}`}>{inWords(lane)}</span>;
}

export interface Part {
  name: string;
  value: number;
  /** A class that sets `--color`. */
  color: string;
}

interface BarProps {
  parts: Part[];
  /** What a full bar stands for. By default, the parts together. */
  total?: number;
  format(value: number): string;
}

export function Bar({ parts, total = 0, format }: BarProps): VNode {
  const shown = parts.filter(({ value }) => value > 0);
  const full = Math.max(total, sum(shown.map(({ value }) => value)));
  const describe = ({ name, value }: Part): string => `${name}: ${format(value)}`;
  return (
    <div class="bar" role="img" aria-label={shown.map(describe).join(', ') || 'None'}>
      {shown.map((part) => (
        <span
          key={part.name}
          class={part.color}
          title={describe(part)}
          style={{ width: `${(100 * part.value) / full}%` }}
        />
      ))}
    </div>
  );
}

export function Key({ parts, format }: BarProps): VNode {
  return (
    <ul class="key">
      {parts.map(({ name, value, color }) => (
        <li key={name} class={`keyed ${color}`}>
          {name} <b>{format(value)}</b>
        </li>
      ))}
    </ul>
  );
}

export function BarWithKey(props: BarProps): VNode {
  return (
    <div class="stack tight">
      <Bar {...props} />
      <Key {...props} />
    </div>
  );
}
