import { type Line, render } from './text.js';

const LOG_EVERY_MS = 5000;

/** Progress on standard error: redrawn in place on a terminal, and one line now and then in a log. */
export class Live {
  #drawn = 0;
  #loggedAtMs = performance.now();

  /** `summary` is the line for a log. */
  update(lines: Line[], summary: Line = lines[0] ?? ''): void {
    const { stderr } = process;
    if (stderr.isTTY) {
      // A line that wrapped, or scrolled off the top, could not be drawn over.
      const shown = lines.slice(0, (stderr.rows || 24) - 1);
      const text = shown.map((line) => `${render(line, stderr, (stderr.columns || 80) - 1)}\x1b[K\n`).join('');
      stderr.write(`${this.#drawn > 0 ? `\x1b[${this.#drawn}F` : ''}${text}\x1b[J`);
      this.#drawn = shown.length;
    } else if (performance.now() - this.#loggedAtMs >= LOG_EVERY_MS) {
      this.#loggedAtMs = performance.now();
      stderr.write(`${render(summary, stderr)}\n`);
    }
  }

  clear(): void {
    if (this.#drawn > 0) this.update([]);
  }
}
