import { randomBytes } from 'node:crypto';
import { instanceIn } from '../core/collections.js';
import type { Message } from '../core/message.js';
import type { Settings } from '../core/settings.js';
import { applyChange, type SettingsChange } from '../core/settings-change.js';
import type { Database } from './database.js';
import type { Setback } from './messages/counts.js';
import { OpenAttempts } from './messages/open-attempts.js';
import { RecentMessages } from './messages/recent.js';
import { Streams } from './messages/streams.js';
import { sql } from './sql.js';
import type { Transaction } from './transaction.js';

/** Hears of each change to a message, inside its transaction. `before` is missing for a new one. */
export type MessageObserver = (tx: Transaction, before: Message | undefined, after: Message) => void;

/** What the store's thread remembers between transactions. None of it is needed to recover from a crash. */
export class Session {
  /** Set by the first call, `node.configure`. */
  settings!: Settings;
  /** The accounts that this node sends for, each with its lease's epoch. */
  readonly owned = new Map<string, number>();
  readonly streams = new Streams();
  readonly openAttempts = new OpenAttempts();
  readonly recent = new RecentMessages();
  /** For the metrics. */
  readonly setbacks = new Map<string, Setback>();

  private readonly othersStreams: Streams[] = [];
  private readonly memories = new Map<unknown, unknown>();

  private constructor(
    readonly observers: readonly MessageObserver[],
    readonly node: string,
    /** Tells this store's messages from those of other senders on the same number. */
    readonly installation: string,
    /** Keys the hashes of phone numbers. Unlike `installation`, it never leaves the store. */
    readonly salt: string,
  ) {}

  static async open(db: Database, node: string, observers: readonly MessageObserver[]): Promise<Session> {
    await db.begin();
    const [installation, salt] = [randomBytes(5).toString('hex'), randomBytes(16).toString('hex')];
    await db.run(
      sql`INSERT INTO meta VALUES ('installation', ${installation}), ('salt', ${salt}) ON CONFLICT DO NOTHING`,
    );
    const meta = new Map(await db.tuples<[string, string]>(sql`SELECT name, value FROM meta`));
    await db.commit([]);
    return new Session(observers, node, meta.get('installation') as string, meta.get('salt') as string);
  }

  /** Shares all but the cached streams, which a transaction relies on until it ends. */
  forAnotherConnection(): Session {
    const streams = new Streams();
    this.othersStreams.push(streams);
    return Object.create(this, { streams: { value: streams } });
  }

  configure(change: SettingsChange): void {
    this.settings = applyChange(this.settings, change);
    // The streams of a deleted tenant are renamed.
    if (change.tenants.size === 0) return;
    this.streams.forget();
    for (const streams of this.othersStreams) streams.isOutdated = true;
  }

  /** What a feature keeps on this thread: one instance of its class. Change it in `afterCommit`, or a rollback outdates it. */
  memory<Kind>(kind: new () => Kind): Kind {
    return instanceIn(this.memories, kind);
  }

  /** Empty for a number that the settings no longer have. */
  accountOf(number: string): string {
    return this.settings.numbers.get(number)?.account ?? '';
  }

  mayUse({ tenant, number }: { tenant: string; number: string }): boolean {
    return this.settings.numbers.get(number)?.tenants.includes(tenant) === true;
  }

  owns(number: string): boolean {
    return this.owned.has(this.accountOf(number));
  }
}
