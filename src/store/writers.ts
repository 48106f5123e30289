import type { Program } from './commit.js';
import type { Database } from './database.js';
import type { Notice } from './notices.js';
import { type Procedure, SIDE_CONNECTIONS, type SideConnection } from './procedure.js';
import type { FromStore, StoreAnswer, StoreCall, ToStore } from './protocol.js';
import type { Session } from './session.js';
import { Writer, type WriterHost } from './writer.js';

/**
 * Gives each call to a writer. SQLite has one. On PostgreSQL a transaction takes several round trips, so each of the
 * `SIDE_CONNECTIONS` has its own beside the main one.
 */
export class Writers implements WriterHost {
  nowMs = 0;
  breaks = 0;
  healthy = true;
  damaged = false;
  private readonly main: Writer;
  private readonly sides = new Map<SideConnection | undefined, Writer>();

  constructor(
    db: Database,
    session: Session,
    readonly program: Program,
    readonly post: (message: FromStore) => void,
  ) {
    this.main = new Writer(db, session, this);
  }

  get urgent(): Writer {
    return this.sides.get('urgent') ?? this.main;
  }

  /** Hears the other nodes, and opens the other connections. If that fails, call `close`. */
  async start(): Promise<void> {
    const { db, session } = this.main;
    db.listen(
      (notices) => this.report([], notices as Notice[]),
      () => this.report([], [{ kind: 'nodes' }]),
    );
    for (const side of SIDE_CONNECTIONS) {
      const another = await db.another?.({ givesWay: side === 'calls' });
      if (another) this.sides.set(side, new Writer(another, session.forAnotherConnection(), this));
    }
  }

  receive(items: ToStore): void {
    for (const item of items) {
      if (item === 'decided') this.urgent.decided?.();
      else if (item === 'close') void this.close().then(() => this.post({ kind: 'closed' }));
      else this.accept(item);
    }
  }

  report(answers: StoreAnswer[], notices: Notice[]): void {
    this.post({ kind: 'done', answers, notices, breaks: this.breaks, healthy: this.healthy, damaged: this.damaged });
  }

  async close(): Promise<void> {
    const all = [this.main, ...this.sides.values()];
    await Promise.all(all.map((writer) => writer.finish()));
    await Promise.all(all.map(({ db }) => db.close()));
  }

  private accept([id, group, name, input, nowMs, breaks]: StoreCall): void {
    this.nowMs = nowMs;
    const procedure = this.program.procedures[group]?.[name] as Procedure<unknown, unknown>;
    procedure.apply?.(this.main.session, input);
    (this.sides.get(procedure.connection?.(input)) ?? this.main).accept({ id, name, input, breaks, procedure });
  }
}
