import type { ImportReport, Problem } from './job.js';
import type { Layout } from './layout.js';
import { figure, LIMITS, quoted } from './limits.js';
import type { RowCandidate } from './row-reader.js';

/** Accounts for every row. */
export class Tally {
  private readonly counts = { added: 0, duplicates: 0, rejected: 0 };
  private readonly byCountry: Record<string, number> = {};
  private readonly problems: Problem[] = [];
  private readonly assumed = { national: 0, international: 0 };
  private foldedCells = 0;
  private defaultedCells = 0;

  add({ address, foldedCells, defaultedCells }: RowCandidate): void {
    this.counts.added += 1;
    this.byCountry[address.country] = (this.byCountry[address.country] ?? 0) + 1;
    if (address.assumed) this.assumed[address.assumed] += 1;
    this.foldedCells += foldedCells;
    this.defaultedCells += defaultedCells;
  }

  duplicate(): void {
    this.counts.duplicates += 1;
  }

  reject({ row, column, message }: Problem): void {
    this.counts.rejected += 1;
    if (this.problems.length < LIMITS.problems) this.problems.push({ row, column, message });
  }

  report({ header, phone }: Layout, formatNotes: string[]): ImportReport {
    const { national, international } = this.assumed;
    const notes = [
      ...formatNotes,
      header.row > 1 && `The header is in row ${header.row}; the rows above it were left out.`,
      `Phone numbers come from the column ${quoted(phone.name)}.`,
      national > 0 && `The stated country's code was put before ${counted(national, 'number')}.`,
      international > 0 &&
        `The first digits were taken as the country code in ${counted(international, 'number')} with no +.`,
      this.foldedCells > 0 && `White space was folded to single spaces in ${counted(this.foldedCells, 'cell')}.`,
      this.defaultedCells > 0 && `A default stands in for ${counted(this.defaultedCells, 'empty cell')}.`,
      this.counts.rejected > LIMITS.problems && `Only the first ${figure(LIMITS.problems)} problems are listed.`,
    ].filter((note) => note !== false);
    const { counts, byCountry, problems } = this;
    return { ...counts, byCountry, problems, notes, columns: header.names.filter(Boolean) };
  }
}

function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}
