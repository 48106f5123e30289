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

export type Report = (name: string, value: number, unit: string, target?: Target) => void;

/** Prints figures as they come, and keeps them. */
export class Scoreboard {
  readonly #byName = new Map<string, Figure & { values: number[] }>();

  readonly report: Report = (name, value, unit, target) => {
    const values = [...(this.#byName.get(name)?.values ?? []), value];
    this.#byName.set(name, { name, value: median(values), unit, target, values });
    console.log(lineOf({ name, value, unit, target }));
  };

  /** Each figure once, with the values of all its runs beside their median. */
  medians(): (Figure & { met: boolean | undefined })[] {
    return [...this.#byName.values()].map((figure) => ({ ...figure, met: isMet(figure) }));
  }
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
