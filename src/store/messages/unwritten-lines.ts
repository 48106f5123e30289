import { ChurnMap } from '../../core/churn-map.js';
import type { Message } from '../../core/message.js';

export const lineOf = (stream: number, contact: string): string => `${stream} ${contact}`;

/**
 * Most messages go once, with nothing behind them, and writing their line would cost an index entry and a search.
 * So while such a first attempt is in flight, only the owner's memory says that it holds its line. A crash loses
 * nothing, since it ends the attempt too. An entry may be stale: the message's row decides.
 */
export class UnwrittenLines {
  private readonly holders = new ChurnMap<string, number>();
  private readonly lines = new ChurnMap<number, string>();

  hold({ id, stream, contact }: Message): void {
    const line = lineOf(stream, contact);
    this.holders.set(line, id);
    this.lines.set(id, line);
  }

  holdersOf(lines: string[]): number[] {
    return lines.filter((line) => this.holders.has(line)).map((line) => this.holders.get(line) as number);
  }

  release(ids: number[]): void {
    for (const id of ids) {
      const line = this.lines.get(id);
      this.lines.delete(id);
      if (line !== undefined && this.holders.get(line) === id) this.holders.delete(line);
    }
  }
}
