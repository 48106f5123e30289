import { partition } from '../core/collections.js';
import { FairlaneError } from '../core/refusal.js';
import { type Job, runsOf } from './call-queue.js';
import type { Database } from './database.js';
import { listUrgentArrivals } from './messages/message-set.js';
import { audienceOf, type Notice, type QueueHead } from './notices.js';
import type { Procedure } from './procedure.js';
import type { FromStore } from './protocol.js';
import type { Session } from './session.js';
import { sideBySide, Transaction } from './transaction.js';

const URGENT_HEADS = 64;

/** What the features give the store's thread to run. */
export interface Program {
  procedures: Record<string, Record<string, Procedure<never, unknown>>>;
  readHeads(tx: Transaction, requests: { stream: number; limit: number }[]): Promise<QueueHead[]>;
  /** Runs once, with the cause, when the database first reports damage. */
  reportDamage: Procedure<string, unknown>;
}

/** What a commit needs of the writer. */
export interface Committer {
  readonly db: Database;
  readonly session: Session;
  readonly host: { program: Program; nowMs: number; breaks: number; post(message: FromStore): void };
  /** Waits briefly for the scheduler to answer what `show` posts. Returns the calls that it has made meanwhile. */
  awaitDecision(show: () => void): Promise<Job[]>;
}

/** One try at running some jobs in one transaction. */
export class GroupCommit {
  readonly tx: Transaction;
  readonly outputs: [Job, unknown][] = [];

  constructor(
    private readonly writer: Committer,
    private readonly jobs: Job[],
  ) {
    this.tx = new Transaction(writer.db, writer.session, writer.host.nowMs);
  }

  /** Returns the error, if it was rolled back. With `mayGrow`, it may add to the jobs. */
  async run(mayGrow: boolean): Promise<Error | undefined> {
    const { tx } = this;
    const { db, session } = tx;
    session.streams.trim();
    session.recent.trim(tx.nowMs);
    try {
      await db.begin();
      await this.runJobs(this.jobs);
      if (mayGrow && tx.urgent.streams.length > 0) await this.beginUrgentAttempts();
      await listUrgentArrivals(tx);
      await tx.flush();
      this.postHeads();
      await db.commit(db.shared ? tx.notices.filter((notice) => this.concernsOthers(notice)) : []);
    } catch (error) {
      await db.rollback();
      session.streams.forget();
      session.recent.forget();
      for (const undo of tx.afterRollback.reverse()) undo();
      return error as Error;
    }
    for (const apply of tx.afterCommit) apply();
    tx.counts.addSetbacksTo(session.setbacks);
    return undefined;
  }

  private async runJobs(jobs: Job[]): Promise<void> {
    const { tx, writer, outputs } = this;
    const isStale = ({ procedure, breaks }: Job): boolean => !!procedure.inSequence && breaks !== writer.host.breaks;
    for (const job of jobs.filter(isStale)) outputs.push([job, unavailable('an earlier write failed')]);
    const [reads, others] = partition(
      jobs.filter((job) => !isStale(job)),
      ({ procedure }) => !!procedure.readsOnly,
    );
    for (const run of runsOf(others)) {
      if (!run[0]?.procedure.skipsQueue) await listUrgentArrivals(tx);
      await this.runProcedure(run);
      this.postHeads();
    }
    if (reads.length === 0) return;
    await listUrgentArrivals(tx);
    await sideBySide(reads, (job) => this.runProcedure([job]));
  }

  /** For calls of one procedure. */
  private async runProcedure(run: Job[]): Promise<void> {
    const { tx } = this;
    const { procedure } = run[0] as Job;
    const writesBefore = tx.db.writes;
    const inputs = run.map(({ input }) => input);
    const results = await procedure.run(tx, inputs).catch((error: unknown) => {
      const isRefusal = error instanceof FairlaneError && tx.db.writes === writesBefore && !procedure.lastResorts;
      return isRefusal ? inputs.map(() => error) : Promise.reject(error);
    });
    for (const [index, job] of run.entries()) this.outputs.push([job, results[index]]);
  }

  private postHeads(): void {
    const queueHeads = this.tx.queueHeads.splice(0);
    if (queueHeads.length > 0) this.writer.host.post({ kind: 'queueHeads', queueHeads, awaitsDecision: false });
  }

  /**
   * Shows a new reply to the scheduler before it is committed. If it gets a slot, the message and its attempt are
   * committed together, and it leaves after one commit instead of two or three.
   */
  private async beginUrgentAttempts(): Promise<void> {
    const { tx, writer } = this;
    const { streams } = tx.urgent;
    if (!streams.every((stream) => tx.urgent.allQueuedIn(stream))) await listUrgentArrivals(tx);
    const queueHeads = await writer.host.program.readHeads(
      tx,
      streams.map((stream) => ({ stream, limit: URGENT_HEADS })),
    );
    // The scheduler sees these now, and need not be told to read them again.
    for (const stream of streams) tx.ready.delete(stream);
    const added = await writer.awaitDecision(() =>
      writer.host.post({ kind: 'queueHeads', queueHeads, awaitsDecision: true }),
    );
    this.jobs.push(...added);
    tx.nowMs = writer.host.nowMs;
    await this.runJobs(added);
  }

  private concernsOthers(notice: Notice): boolean {
    const audience = audienceOf(notice);
    return audience === 'everyone' || (audience !== undefined && !this.tx.session.owns(audience.number));
  }
}

/** An error that quotes what it could not parse might hold a message's text. */
export const causeOf = (error: Error): string => (error instanceof SyntaxError ? 'invalid JSON' : error.message);

export function unavailable(cause: string, isInDoubt = false): FairlaneError {
  const advice = isInDoubt
    ? 'The call may have been stored; repeat it with the same idempotency key.'
    : 'Nothing was stored; try again.';
  return new FairlaneError('unavailable', `The store is unavailable (${cause}). ${advice}`);
}
