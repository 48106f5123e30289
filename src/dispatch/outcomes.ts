import type { Journal } from '../transport/journal.js';
import type { Report } from './queries/record.js';

/** How requests ended, on their way to the store. The journal keeps each until the store has it. */
export class Outcomes {
  private fresh: Report[] = [];
  private kept: Report[] = [];
  private wipes: (() => void)[] = [];
  /** When the store must be told at the latest. */
  dueAtMs = Infinity;

  add(report: Report, dueAtMs: number): void {
    this.fresh.push(report);
    this.dueAtMs = Math.min(this.dueAtMs, dueAtMs);
  }

  get isEmpty(): boolean {
    return this.dueAtMs === Infinity;
  }

  keepIn(journal: Journal | null | undefined): void {
    if (this.fresh.length === 0) return;
    if (journal) this.wipes.push(journal.keepAnswers(this.fresh));
    this.kept = this.kept.concat(this.fresh);
    this.fresh = [];
  }

  /** Call `stored` once the store has them. */
  take(journal: Journal | null | undefined): { reports: Report[]; stored(): void } {
    this.keepIn(journal);
    const { kept: reports, wipes } = this;
    Object.assign(this, { kept: [], wipes: [], dueAtMs: Infinity });
    return {
      reports,
      stored() {
        for (const wipe of wipes) wipe();
      },
    };
  }
}
