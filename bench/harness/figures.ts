import { median } from './statistics.js';

export interface Target {
  atLeast?: number;
  atMost?: number;
}

export interface Figure {
  name: string;
  value: number;
  unit: string;
  target?: Target | undefined;
}

/** The median of each figure that was reported more than once, with the values behind it. */
export function medians(figures: Figure[]): (Figure & { values: number[]; met: boolean | undefined })[] {
  return [...new Map(figures.map((figure) => [figure.name, figure])).values()].map((figure) => {
    const values = figures.filter(({ name }) => name === figure.name).map(({ value }) => value);
    const middle = { ...figure, value: median(values) };
    return { ...middle, values, met: isMet(middle) };
  });
}

function isMet({ value, target }: Figure): boolean | undefined {
  return target && value >= (target.atLeast ?? -Infinity) && value <= (target.atMost ?? Infinity);
}

export function rounded(value: number): string {
  return value.toLocaleString('en', { maximumFractionDigits: value >= 100 ? 0 : value >= 10 ? 1 : 2 });
}

export function lineOf(figure: Figure): string {
  const { name, value, unit, target } = figure;
  const measured = `  ${name.padEnd(60)}${rounded(value).padStart(10)} ${unit.padEnd(4)}`;
  if (!target) return measured.trimEnd();
  const goal =
    target.atLeast === undefined ? `at most ${rounded(target.atMost ?? 0)}` : `at least ${rounded(target.atLeast)}`;
  return `${measured}  ${goal.padEnd(17)}${isMet(figure) ? 'met' : 'MISSED'}`;
}
