import { type Line, render, UNPRINTABLE } from './text.js';

export function print(...lines: Line[]): void {
  write(process.stdout, lines);
}

/** For what is said beside the data: progress, warnings, errors. */
export function note(...lines: Line[]): void {
  write(process.stderr, lines);
}

/** Prints the data itself with `--json`, and otherwise its description. */
export function show<T>({ json }: { json?: boolean }, data: T, describe: (data: T) => Line[]): void {
  write(process.stdout, json ? jsonLines(data) : describe(data));
}

export function jsonLines(data: unknown, indent = 2): string[] {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(data, null, indent)
    .split('\n')
    .map((line) => line.replace(UNPRINTABLE, escaped));
}

function write(stream: NodeJS.WriteStream, lines: Line[]): void {
  stream.write(lines.map((line) => `${render(line, stream)}\n`).join(''));
}
