import type { Report } from './figures.js';
import type { Scope } from './scope.js';

/** One run of a scenario. */
export interface Trial {
  scope: Scope;
  /** The first value, or with `--quick` the second. */
  scale<Value>(full: Value, quick: Value): Value;
  report: Report;
  /** The path of an SQLite store with that many messages queued over 20 numbers. Scenarios share it. */
  storeWith(queued: number): Promise<string>;
  /** Of the soak. */
  minutes: number;
  /** Of `neighbours`: only these cases, and only this multiple of their size. */
  cases?: string[] | undefined;
  times?: number | undefined;
}

export interface Scenario {
  about: string;
  /** `default` runs when none is named. `long` runs only when it is named. */
  set?: 'default' | 'long';
  /** Throws if the counts do not add up: figures from such a run mean nothing. */
  run(trial: Trial): Promise<void>;
}

export function labelled(report: Report, label: string): Report {
  return (name, ...figure) => report(`${label}: ${name}`, ...figure);
}
