import { instanceIn } from '../core/collections.js';
import type { StreamKey } from '../core/scheduler/parts.js';
import type { Settings } from '../core/settings.js';
import type { Database } from './database.js';
import { CountChanges } from './messages/counts.js';
import { UrgentArrivals } from './messages/urgent-arrivals.js';
import type { Notice, QueueHead } from './notices.js';
import type { Procedure } from './procedure.js';
import type { Session } from './session.js';

/** What a feature collects during a transaction, to write it in a few statements at the end. */
export interface Collector {
  write(tx: Transaction): Promise<void>;
}

/** One group commit in the making. What it gathers is written last, and announced only if the commit succeeds. */
export class Transaction {
  readonly notices: Notice[] = [];
  readonly counts = new CountChanges();
  /** These claim nothing, so they go to the scheduler at once, without waiting for the commit. */
  readonly queueHeads: QueueHead[] = [];
  /** Streams in which something was queued. */
  readonly ready = new Map<number, StreamKey>();
  readonly urgent = new UrgentArrivals();
  /** Changes to the session that must not outlive a rollback. */
  readonly afterCommit: (() => void)[] = [];
  /** These undo changes to the session that later steps of the same transaction had to see. */
  readonly afterRollback: (() => void)[] = [];

  /** Background calls to make once this has been committed. */
  readonly followUps: [procedure: Procedure<never, unknown>, input: unknown][] = [];
  private readonly unusedReads: (() => Promise<unknown>)[] = [];
  private readonly memories = new Map<unknown, unknown>();
  private readonly collectors = new Map<unknown, Collector>();

  constructor(
    readonly db: Database,
    readonly session: Session,
    public nowMs: number,
  ) {}

  get settings(): Settings {
    return this.session.settings;
  }

  announce(notice: Notice): void {
    this.notices.push(notice);
  }

  /** For work that is too long for one transaction, and that nobody waits for. A crash forgets it. */
  later<Input>(procedure: Procedure<Input, unknown>, input: Input): void {
    this.followUps.push([procedure, input]);
  }

  /** For a read that the transaction seldom acts on. The next procedure does not wait for its round trip; the commit does. */
  whenRead<Output>(read: Promise<Output>, use: (output: Output) => unknown): void {
    // Its failure is thrown by `flush`, unless another comes first.
    read.catch(() => {});
    this.unusedReads.push(() => read.then(use));
  }

  /** What a feature has read in this transaction: one instance of its class. */
  memory<Kind>(kind: new () => Kind): Kind {
    return instanceIn(this.memories, kind);
  }

  /** This transaction's one collector of a kind. */
  collector<Kind extends Collector>(kind: new () => Kind): Kind {
    return instanceIn(this.collectors, kind);
  }

  /** The counts go first, since collectors read them. One collector may give work to another, which then runs after it. */
  async flush(): Promise<void> {
    for (const use of this.unusedReads) await use();
    await this.counts.write(this.db);
    for (const [kind, collector] of this.collectors) {
      this.collectors.delete(kind);
      await collector.write(this);
    }
    for (const key of this.ready.values()) this.announce({ kind: 'ready', key });
  }
}

/** Steps that run at once share their round trips. If one fails the others end first, so that none outlasts the rollback. */
export async function sideBySide<Step, Output>(steps: Step[], run: (step: Step) => Promise<Output>): Promise<Output[]> {
  return (await Promise.allSettled(steps.map(run))).map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}
