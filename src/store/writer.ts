import { setImmediate as letCallsIn, setTimeout as sleep } from 'node:timers/promises';
import { FairlaneError } from '../core/refusal.js';
import { backoffMs } from '../core/retry.js';
import { CallQueue, type Job, MAX_WAITING_PER_OWNER } from './call-queue.js';
import { type Committer, causeOf, GroupCommit, type Program, unavailable } from './commit.js';
import { CommitInDoubt, type Database } from './database.js';
import type { Notice } from './notices.js';
import { procedure } from './procedure.js';
import type { FromStore, StoreAnswer } from './protocol.js';
import type { Session } from './session.js';

/** How long a commit waits for the scheduler, should the host be keeping that thread busy. */
const DECISION_WAIT_MS = 3;
/** Outlasts the locks of a frozen node, and leaves time to renew this one's lease. */
const RETRY_FOR_MS = 3000;
const FOLLOW_UP_RETRY = { firstMs: 1000, maxMs: 60_000 };
/** How long background work waits for an urgent transaction on another connection. */
const GIVE_WAY_MS = 100;

/** What the writers of one store share. */
export interface WriterHost {
  readonly program: Program;
  /** The one that is given the urgent calls. */
  readonly urgent: Writer;
  readonly nowMs: number;
  breaks: number;
  healthy: boolean;
  damaged: boolean;
  post(message: FromStore): void;
  report(answers: StoreAnswer[], notices: Notice[]): void;
}

/** Runs procedures on one connection. Calls that arrive during one commit share the next; none waits to fill a batch. */
export class Writer implements Committer {
  /** Ends the wait for the scheduler. */
  decided: (() => void) | undefined;
  /** The commit that is under way. */
  current: Promise<Error | undefined> | undefined;
  private readonly queue: CallQueue;
  private running: Promise<void> | undefined;
  private closing = false;

  constructor(
    readonly db: Database,
    readonly session: Session,
    readonly host: WriterHost,
  ) {
    this.queue = new CallQueue(db.shared);
  }

  accept(job: Job): void {
    if (this.queue.add(job)) this.running ??= this.drain();
    else {
      const message = `This tenant has ${MAX_WAITING_PER_OWNER} calls waiting. Nothing was stored; wait for their answers.`;
      this.host.report([answerOf(job.id, new FairlaneError('queue_full', message))], []);
    }
  }

  /** Runs the calls that were made, but none that would follow from them. */
  async finish(): Promise<void> {
    this.closing = true;
    await this.running;
  }

  async awaitDecision(show: () => void): Promise<Job[]> {
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, DECISION_WAIT_MS);
      this.decided = () => {
        clearTimeout(timer);
        resolve();
      };
      show();
    });
    return this.queue.takeDispatch();
  }

  private async drain(): Promise<void> {
    for (await letCallsIn(); !this.queue.isEmpty; await letCallsIn()) {
      const { urgent } = this.host;
      // The connections share this thread, and each of an urgent transaction's round trips would wait for a slice.
      if (urgent.current && this.queue.hasOnlyBackground)
        await Promise.race([urgent.current, sleep(GIVE_WAY_MS, 0, { ref: false })]);
      const jobs = this.queue.next(performance.now());
      this.current = this.commit(jobs, urgent === this);
      const error = await this.current;
      this.current = undefined;
      if (error) await this.recover(jobs, error);
    }
    this.running = undefined;
  }

  /** Commits the jobs together and answers them, or returns why that failed. `collect` takes the outputs instead. */
  private async commit(jobs: Job[], mayGrow = false, collect?: (output: unknown) => void): Promise<Error | undefined> {
    // Counted from the first failure, since a node that was frozen learns of it late.
    for (let retryUntilMs: number | undefined; ; ) {
      const commit = new GroupCommit(this, jobs);
      const writesBefore = this.db.writes;
      const error = await commit.run(mayGrow && retryUntilMs === undefined);
      if (!error) {
        // A full disk still answers reads, so only a write shows that it has room again.
        if (this.db.writes > writesBefore || this.db.shared) this.host.healthy = true;
        for (const [next, input] of commit.tx.followUps) this.follow(next as Job['procedure'], input);
        if (collect) for (const [, output] of commit.outputs) collect(output);
        this.host.report(
          collect ? [] : commit.outputs.map(([{ id }, output]) => answerOf(id, output)),
          commit.tx.notices,
        );
        return undefined;
      }
      this.noteFailure(error, commit.tx.notices);
      retryUntilMs ??= performance.now() + RETRY_FOR_MS;
      if (!this.db.isTransient(error) || performance.now() >= retryUntilMs) return error;
    }
  }

  private follow(next: Job['procedure'], input: unknown): void {
    if (this.closing) return;
    this.queue.add({ id: 0, name: 'followUp', procedure: next, input, breaks: this.host.breaks });
  }

  /** No caller would repeat it. */
  private followAgain(job: Job): void {
    const failures = (job.failures ?? 0) + 1;
    const afterMs = backoffMs(FOLLOW_UP_RETRY, failures, Math.random());
    setTimeout(() => this.closing || this.accept({ ...job, failures }), afterMs).unref();
  }

  private noteFailure(error: Error, notices: Notice[]): void {
    if (this.db.isDamage(error) && !this.host.damaged) {
      this.host.damaged = true;
      this.follow(this.host.program.reportDamage as Job['procedure'], error.message);
    }
    if (!this.db.isOutage(error)) return;
    // A commit that reports failure may have happened all the same, and a look at its streams costs nothing.
    const changes = notices.filter(({ kind }) => kind === 'ready' || kind === 'changed');
    this.host.report([], changes);
  }

  /** One bad call must not fail the others that shared its commit, nor one bad item the rest of its call. */
  private async recover(jobs: Job[], error: Error): Promise<void> {
    const [job] = jobs as [Job];
    if (this.db.isOutage(error) || (jobs.length === 1 && !job.procedure.lastResorts)) return this.fail(jobs, error);
    if (jobs.length > 1) {
      for (const each of jobs) {
        const ownError = await this.commit([each]);
        if (ownError) await this.recover([each], ownError);
      }
      return;
    }
    await this.isolate(job, job.input as unknown[], error).then(
      (outputs) => this.host.report([answerOf(job.id, outputs)], []),
      (last: Error) => this.fail(jobs, last),
    );
  }

  /** Halves a list that has failed, down to the items that fail alone. Returns an output for each item. */
  private async isolate(job: Job, items: unknown[], error: Error): Promise<unknown[]> {
    if (this.db.isOutage(error)) throw error;
    const outputs: unknown[] = [];
    const middle = Math.ceil(items.length / 2);
    // A single item is tried once more too, since the fault may have been a passing one.
    for (const half of [items.slice(0, middle), items.slice(middle)].filter(({ length }) => length > 0)) {
      const ownError = await this.commit([{ ...job, input: half }], false, (output) =>
        outputs.push(...(output as unknown[])),
      );
      if (!ownError) continue;
      if (items.length === 1 && !this.db.isOutage(ownError)) return [await this.setAside(job, items[0], ownError)];
      outputs.push(...(await this.isolate(job, half, ownError)));
    }
    return outputs;
  }

  private async setAside(job: Job, item: unknown, error: Error): Promise<unknown> {
    for (const resort of job.procedure.lastResorts ?? []) {
      let output: unknown;
      const alone = { ...job, procedure: procedure((tx) => resort(tx, item as never, error)) };
      const ownError = await this.commit([alone], false, (each) => {
        output = each;
      });
      if (!ownError) return output;
      if (this.db.isOutage(ownError)) throw ownError;
    }
    throw error;
  }

  private fail(jobs: Job[], error: Error): void {
    const notices: Notice[] = [];
    if (!(error instanceof FairlaneError) && this.host.healthy) {
      // Only the message: a database's other error fields can quote the row.
      const fields = { cause: causeOf(error), operation: jobs[0]?.name };
      notices.push({ kind: 'log', level: 'error', message: 'the store failed', fields });
    }
    if (this.db.isOutage(error)) {
      this.host.healthy = false;
      for (const job of jobs) if (job.id === 0) this.followAgain(job);
    }
    if (jobs.some(({ procedure }) => procedure.inSequence)) this.host.breaks += 1;
    const refusal =
      error instanceof FairlaneError ? error : unavailable(causeOf(error), error instanceof CommitInDoubt);
    this.host.report(
      jobs.map(({ id }) => answerOf(id, refusal)),
      notices,
    );
  }
}

function answerOf(id: number, output: unknown): StoreAnswer {
  return output instanceof FairlaneError ? [id, undefined, output.toJSON()] : [id, output];
}
