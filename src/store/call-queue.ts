import type { Procedure } from './procedure.js';
import type { Call } from './protocol.js';

/** Background work gets a turn at least this often, however busy dispatch is. */
const BACKGROUND_EVERY_MS = 10;
const MAX_MERGED_ROWS = 256;

export interface Job {
  call: Call;
  procedure: Procedure<unknown, unknown>;
}

/** Decides which calls share the next commit: all of dispatch that is waiting, or else one slice of background work. */
export class CallQueue {
  private readonly ahead: Job[] = [];
  private foreground: Job[] = [];
  private background: Job[] = [];
  private backgroundDueMs = 0;
  private lastWasBackground = false;

  get isEmpty(): boolean {
    return this.ahead.length === 0 && this.foreground.length === 0 && this.background.length === 0;
  }

  add(job: Job): void {
    const { ahead, background } = job.procedure;
    const isBackground = typeof background === 'function' ? background(job.call.input) : background;
    (ahead ? this.ahead : isBackground ? this.background : this.foreground).push(job);
  }

  next(elapsedMs: number): Job[] {
    if (this.ahead.length > 0) return this.ahead.splice(0, 1);
    if (this.lastWasBackground || this.background.length === 0) this.backgroundDueMs = elapsedMs + BACKGROUND_EVERY_MS;
    this.lastWasBackground = this.foreground.length === 0 || elapsedMs >= this.backgroundDueMs;
    return this.lastWasBackground ? this.takeBackground() : this.takeForeground();
  }

  takeForeground(): Job[] {
    const jobs = this.foreground;
    this.foreground = [];
    return jobs;
  }

  private takeBackground(): Job[] {
    const { procedure } = this.background[0] as Job;
    const taken: Job[] = [];
    let room = procedure.merges ? MAX_MERGED_ROWS : 1;
    this.background = this.background.filter((job) => {
      if (job.procedure !== procedure || room <= 0) return true;
      room -= procedure.size?.(job.call.input) ?? 1;
      taken.push(job);
      return false;
    });
    return taken;
  }
}

/** Splits jobs into runs: the calls of a merging procedure together, at the place of the first. */
export function runsOf(jobs: Job[]): Job[][] {
  const runs = new Map<unknown, Job[]>();
  for (const job of jobs) {
    const key = job.procedure.merges ? job.procedure : job;
    if (!runs.get(key)?.push(job)) runs.set(key, [job]);
  }
  return [...runs.values()];
}
