import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import type { Trial } from './scenario.js';

// What the two commands have in common.

export interface Options {
  quick?: boolean;
  runs: number;
  json?: string;
}

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('Write a whole number from 1 to 9999.');
  return Number(text);
}

export function command(name: string, defaultRuns: number): Command {
  return new Command(name)
    .option('--quick', 'a tiny scale, which shows only that it all runs')
    .option('--runs <count>', 'repeat, and report the medians', wholeNumber, defaultRuns)
    .option('--json <file>', 'also write the figures to this file');
}

export function scaleOf({ quick }: Options): Trial['scale'] {
  return (full, small) => (quick ? small : full);
}

export function machine({ quick = false }: Options): string {
  const scale = quick ? ', at a scale too small to judge by' : '';
  return `Node ${process.version} on ${availableParallelism()} ${process.arch} cores, ${process.platform}${scale}`;
}

export function writeJson(options: Options, results: object): void {
  if (options.json) writeFileSync(options.json, `${JSON.stringify({ machine: machine(options), results }, null, 2)}\n`);
}
