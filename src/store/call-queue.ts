import { MAX_ROWS, type Procedure } from './procedure.js';

/** Background work gets a turn at least this often, however busy dispatch is. */
const BACKGROUND_EVERY_MS = 10;
export const MAX_WAITING_PER_OWNER = 100_000;

export interface Job {
  /** 0 for a follow-up, for which nobody waits. */
  id: number;
  name: string;
  procedure: Procedure<unknown, unknown>;
  input: unknown;
  /** See `Call`. */
  breaks: number;
  /** Of a follow-up, so far. */
  failures?: number;
}

/** A queue for each owner, served in rotation. */
class Rotation {
  /** In order of their turns. */
  private readonly queues = new Map<unknown, { jobs: Job[]; next: number }>();

  get isEmpty(): boolean {
    return this.queues.size === 0;
  }

  add(owner: unknown, job: Job): boolean {
    const queue = this.queues.get(owner) ?? { jobs: [], next: 0 };
    if (queue.jobs.length - queue.next >= MAX_WAITING_PER_OWNER) return false;
    queue.jobs.push(job);
    this.queues.set(owner, queue);
    return true;
  }

  /** Takes a call from each owner in turn, until `MAX_ROWS` are reached. An owner whose next call does not fit keeps its place. */
  take(fits: (job: Job, taken: Job[]) => boolean): Job[] {
    const taken: Job[] = [];
    let rows = 0;
    // An owner that is put back comes round again in this same loop.
    for (const [owner, queue] of this.queues) {
      const job = queue.jobs[queue.next] as Job;
      if (!fits(job, taken)) continue;
      taken.push(job);
      queue.next += 1;
      if (queue.next * 2 > queue.jobs.length + 64)
        Object.assign(queue, { jobs: queue.jobs.slice(queue.next), next: 0 });
      this.queues.delete(owner);
      if (queue.next < queue.jobs.length) this.queues.set(owner, queue);
      rows += job.procedure.size?.(job.input) ?? 1;
      if (rows >= MAX_ROWS) break;
    }
    return taken;
  }
}

/**
 * Decides which calls share the next commit: dispatch with some of the callers' quick calls, or else one slice of
 * background work. Owners take turns at both.
 */
export class CallQueue {
  private readonly ahead: Job[] = [];
  private readonly dispatch: Job[] = [];
  private readonly foreground = new Rotation();
  private readonly background = new Rotation();
  private backgroundDueMs = 0;
  private lastWasBackground = false;

  /** On a server, slices that only read wait mostly for round trips, so they share a transaction. */
  constructor(private readonly sharesReads: boolean) {}

  get isEmpty(): boolean {
    return this.hasOnlyBackground && this.background.isEmpty;
  }

  get hasOnlyBackground(): boolean {
    return this.ahead.length === 0 && !this.hasForeground;
  }

  private get hasForeground(): boolean {
    return this.dispatch.length > 0 || !this.foreground.isEmpty;
  }

  /** False if its owner has too many waiting. */
  add(job: Job): boolean {
    const { procedure, input } = job;
    const owner = procedure.owner ? procedure.owner(input) : (input as { tenant?: string } | null)?.tenant;
    const isBackground =
      typeof procedure.background === 'function' ? procedure.background(input) : procedure.background;
    if (isBackground) return this.background.add(owner ?? procedure, job);
    if (owner !== undefined && !procedure.ahead) return this.foreground.add(owner, job);
    (procedure.ahead ? this.ahead : this.dispatch).push(job);
    return true;
  }

  next(elapsedMs: number): Job[] {
    if (this.ahead.length > 0) return this.ahead.splice(0, 1);
    if (this.lastWasBackground || this.background.isEmpty) this.backgroundDueMs = elapsedMs + BACKGROUND_EVERY_MS;
    this.lastWasBackground = !this.hasForeground || elapsedMs >= this.backgroundDueMs;
    if (!this.lastWasBackground) return [...this.takeDispatch(), ...this.foreground.take(() => true)];
    return this.background.take((job, [first]) => !first || this.shareSlice(first.procedure, job.procedure));
  }

  takeDispatch(): Job[] {
    return this.dispatch.splice(0);
  }

  private shareSlice(a: Job['procedure'], b: Job['procedure']): boolean {
    return (a.merges && a === b) || (this.sharesReads && !!a.readsOnly && !!b.readsOnly);
  }
}

/**
 * Splits jobs into runs: the calls of a merging procedure together, at the place of the first. A call that would so
 * overtake another about the same contact begins a new run.
 */
export function runsOf(jobs: Job[]): Job[][] {
  const runs: Job[][] = [];
  const openRuns = new Map<Job['procedure'], number>();
  const lastRuns = new Map<string, number>();
  for (const job of jobs) {
    const { procedure, input } = job;
    const contacts = procedure.contacts?.(input) ?? [];
    const open = openRuns.get(procedure);
    const joins = open !== undefined && contacts.every((contact) => (lastRuns.get(contact) ?? open) <= open);
    const run = joins ? open : runs.push([]) - 1;
    runs[run]?.push(job);
    if (procedure.merges) openRuns.set(procedure, run);
    for (const contact of contacts) lastRuns.set(contact, run);
  }
  return runs;
}
