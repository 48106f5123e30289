import type { Report } from '../harness/figures.js';
import type { Trial } from '../harness/scenario.js';

export interface Contender {
  /** For `--only`. */
  system: string;
  label: string;
  run(trial: Pick<Trial, 'scope' | 'scale' | 'report'>): Promise<void>;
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

export const isPeer = ({ system }: Contender): boolean => !system.startsWith('fairlane');
