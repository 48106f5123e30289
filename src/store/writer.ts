import { setImmediate as letCallsIn } from 'node:timers/promises';
import { FairlaneError } from '../core/refusal.js';
import { CallQueue, type Job, runsOf } from './call-queue.js';
import { CommitInDoubt, type Database } from './database.js';
import { audienceOf, type Notice, type QueueHead } from './notices.js';
import type { Procedure } from './procedure.js';
import type { Answer, Call, FromStore, ToStore } from './protocol.js';
import type { Session } from './session.js';
import { Transaction } from './transaction.js';

/** How long a commit waits for the scheduler, should the host be keeping that thread busy. */
const DECISION_WAIT_MS = 3;
const URGENT_HEADS = 64;
/** Outlasts the locks of a frozen node, and leaves time to renew this one's lease. */
const RETRY_FOR_MS = 3000;

/** What the features give the store's thread to run. */
export interface Program {
  procedures: Record<string, Record<string, Procedure<never, unknown>>>;
  readHeads(tx: Transaction, requests: { stream: number; limit: number }[]): Promise<QueueHead[]>;
}

/** Runs the store's procedures. Calls that arrive during one commit share the next; none waits to fill a batch. */
export class Writer {
  private readonly queue = new CallQueue();
  private running: Promise<void> | undefined;
  private decided: (() => void) | undefined;
  private nowMs = 0;
  private breaks = 0;
  private healthy = true;

  constructor(
    private readonly db: Database,
    private readonly session: Session,
    private readonly program: Program,
    private readonly post: (message: FromStore) => void,
  ) {
    db.listen(
      (notices) => this.report([], notices as Notice[]),
      () => this.report([], [{ kind: 'nodes' }]),
    );
  }

  receive(items: ToStore): void {
    for (const item of items) {
      if (item === 'decided') this.decided?.();
      else if (item === 'close') void this.close();
      else this.accept(item);
    }
  }

  private accept(call: Call): void {
    this.queue.add({ call, procedure: this.program.procedures[call.group]?.[call.name] as Job['procedure'] });
    this.nowMs = call.nowMs;
    this.running ??= this.drain();
  }

  private async drain(): Promise<void> {
    for (await letCallsIn(); !this.queue.isEmpty; await letCallsIn()) {
      await this.commit(this.queue.next(performance.now()), true);
    }
    this.running = undefined;
  }

  private async commit(jobs: Job[], mayGrow: boolean, retryUntilMs?: number): Promise<void> {
    const tx = new Transaction(this.db, this.session, this.nowMs);
    this.session.streams.trim();
    const answers: Answer[] = [];
    const writesBefore = this.db.writes;
    try {
      await this.db.begin();
      await this.run(tx, jobs, answers);
      if (mayGrow && tx.urgent.size > 0) await this.beginUrgentAttempts(tx, jobs, answers);
      await tx.flush();
      await this.db.commit(this.db.shared ? tx.notices.filter((notice) => this.concernsOthers(notice)) : []);
      for (const apply of tx.afterCommit) apply();
      for (const [procedure, input] of tx.followUps) {
        const call = { id: 0, group: '', name: 'followUp', input, nowMs: this.nowMs, breaks: this.breaks };
        this.queue.add({ call, procedure: procedure as Job['procedure'] });
      }
      tx.counts.addSetbacksTo(this.session.setbacks);
      // A full disk still answers reads, so only a write shows that it has room again.
      if (this.db.writes > writesBefore || this.db.shared) this.healthy = true;
      this.report(answers, tx.notices);
    } catch (error) {
      await this.db.rollback();
      this.session.streams.forget();
      this.session.inFlight.clear();
      // A commit that reports failure may have happened all the same, and a look at its streams costs nothing.
      if (this.db.isOutage(error))
        this.report(
          [],
          tx.notices.filter(({ kind }) => kind === 'ready' || kind === 'changed'),
        );
      // Counted from the first failure, since a node that was frozen learns of it late.
      const untilMs = retryUntilMs ?? performance.now() + RETRY_FOR_MS;
      if (this.db.isTransient(error) && performance.now() < untilMs) await this.commit(jobs, false, untilMs);
      else if (jobs.length === 1 || this.db.isOutage(error)) this.fail(jobs, error as Error);
      // One bad call must not fail the others that shared its commit.
      else for (const job of jobs) await this.commit([job], false);
    }
  }

  private async run(tx: Transaction, jobs: Job[], answers: Answer[]): Promise<void> {
    const isStale = ({ call, procedure }: Job): boolean => !!procedure.inSequence && call.breaks !== this.breaks;
    for (const { call } of jobs.filter(isStale))
      answers.push(answerOf(call.id, unavailable('an earlier write failed')));
    for (const run of runsOf(jobs.filter((job) => !isStale(job)))) {
      const writesBefore = this.db.writes;
      const inputs = run.map(({ call }) => call.input);
      const outputs = await (run[0] as Job).procedure.run(tx, inputs).catch((error: unknown) => {
        if (error instanceof FairlaneError && this.db.writes === writesBefore) return inputs.map(() => error);
        throw error;
      });
      for (const [index, { call }] of run.entries()) answers.push(answerOf(call.id, outputs[index]));
      if (tx.queueHeads.length > 0)
        this.post({ kind: 'queueHeads', queueHeads: tx.queueHeads.splice(0), awaitsDecision: false });
    }
  }

  /**
   * Shows a new reply to the scheduler before it is committed. If it gets a slot, the message and its attempt are
   * committed together, and it leaves after one commit instead of two or three.
   */
  private async beginUrgentAttempts(tx: Transaction, jobs: Job[], answers: Answer[]): Promise<void> {
    const queueHeads = await this.program.readHeads(
      tx,
      [...tx.urgent].map((stream) => ({ stream, limit: URGENT_HEADS })),
    );
    // The scheduler sees these now, and need not be told to read them again.
    for (const stream of tx.urgent) tx.ready.delete(stream);
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, DECISION_WAIT_MS);
      this.decided = () => {
        clearTimeout(timer);
        resolve();
      };
      this.post({ kind: 'queueHeads', queueHeads, awaitsDecision: true });
    });
    const added = this.queue.takeForeground();
    jobs.push(...added);
    tx.nowMs = this.nowMs;
    await this.run(tx, added, answers);
  }

  private concernsOthers(notice: Notice): boolean {
    const audience = audienceOf(notice);
    return audience === 'everyone' || (audience !== undefined && !this.session.owns(audience.number));
  }

  private fail(jobs: Job[], error: Error): void {
    const notices: Notice[] = [];
    if (!(error instanceof FairlaneError) && this.healthy) {
      // Only the message: a database's other error fields can quote the row.
      const fields = { cause: error.message, operation: jobs[0]?.call.name };
      notices.push({ kind: 'log', level: 'error', message: 'the store failed', fields });
    }
    if (this.db.isOutage(error)) this.healthy = false;
    if (jobs.some(({ procedure }) => procedure.inSequence)) this.breaks += 1;
    const refusal = error instanceof FairlaneError ? error : unavailable(error.message, error instanceof CommitInDoubt);
    this.report(
      jobs.map(({ call }) => answerOf(call.id, refusal)),
      notices,
    );
  }

  private report(answers: Answer[], notices: Notice[]): void {
    this.post({ kind: 'done', answers, notices, breaks: this.breaks, healthy: this.healthy });
  }

  private async close(): Promise<void> {
    await this.running;
    await this.db.close();
    this.post({ kind: 'closed' });
  }
}

function answerOf(id: number, output: unknown): Answer {
  return output instanceof FairlaneError ? [id, undefined, output.toJSON()] : [id, output];
}

function unavailable(cause: string, isInDoubt = false): FairlaneError {
  const advice = isInDoubt
    ? 'The call may have been stored; repeat it with the same idempotency key.'
    : 'Nothing was stored; try again.';
  return new FairlaneError('unavailable', `The store is unavailable (${cause}). ${advice}`);
}
