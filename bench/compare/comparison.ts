import type { Report } from '../harness/figures.js';
import type { Trial } from '../harness/scenario.js';

export interface Contender {
  /** For `--only`. */
  system: string;
  label: string;
  /** A ceiling is no queue. It does only a part of the work, to show how fast any queue could be on this machine. */
  role: 'ours' | 'peer' | 'ceiling';
  run(trial: Pick<Trial, 'scope' | 'scale' | 'report'> & { inFlightChoices: number[] }): Promise<void>;
}

/** The median of a contender's figure. Undefined if it did not run. */
export type MedianOf = (label: string, figure: string) => number | undefined;

export interface Comparison {
  about: string;
  contenders: Contender[];
  /** The figure that the chart shows. */
  chart: { figure: string; title: string };
  conclude(medianOf: MedianOf, report: Report): void;
}
