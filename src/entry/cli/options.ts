import { type Command, InvalidArgumentError, Option } from 'commander';
import { DURATION, parseDuration } from '../../schema/duration.js';
import { LOCAL } from './defaults.js';

export interface DaemonOptions {
  url: string;
  key?: string;
  json?: boolean;
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON, for programs');
}

/** Adds `--url`, `--key` and `--json` to a command that calls a running daemon. */
export function callsDaemon(command: Command): Command {
  return command
    .addOption(
      new Option('--url <url>', 'where the daemon listens').env('FAIRLANE_URL').default(`http://${LOCAL.listen}`),
    )
    .addOption(new Option('--key <key>', 'a tenant’s key, or the adminKey').env('FAIRLANE_KEY'))
    .addOption(jsonOption());
}

/** For `addHelpText('after', …)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

/** The parser of an option that may be given several times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A time as it is written, or a duration such as 2h for that long ago. */
export function timeOrAgo(text: string): string {
  return DURATION.test(text) ? new Date(Math.max(0, Date.now() - parseDuration(text))).toISOString() : text;
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Write a whole number from ${least} to ${most}.`);
  };
}

/** A template's text parameter from `--param [NAME=]VALUE`. A leading `=` lets an unnamed value hold one too. */
export function parameterOf(written: string): { type: 'text'; parameter_name: string | undefined; text: string } {
  const [, name, text = written] = /^([a-z_][a-z\d_]*)?=(.*)$/s.exec(written) ?? [];
  return { type: 'text', parameter_name: name, text };
}
