export type Value = string | number | Uint8Array | null;
export type Param = Value | readonly string[] | readonly number[];
export type ColumnType = 'int' | 'text' | 'bytes';
export const SEQUENCES = ['messages', 'streams', 'campaigns', 'outbox'] as const;
export type Sequence = (typeof SEQUENCES)[number];

/** Nobody can tell yet whether a commit took effect. After any other error, it did not. */
export class CommitInDoubt extends Error {}

/** One statement for many rows. Each row holds its values in the order of `columns`. */
export type RowWrite = { table: string; columns: Record<string, ColumnType> } & (
  | { kind: 'insert'; onConflict?: string }
  /** The last column is the key. */
  | { kind: 'update' }
);

/**
 * One connection, used by one transaction at a time. This is all that SQLite and PostgreSQL do differently.
 *
 * Statements are written once, in the SQL that both speak, plus:
 * - `?` for a value;
 * - `IN :ints` and `IN :texts` for a list, and `FROM :ints` or `FROM :texts` for a list as the table `list(value)`;
 * - `FOR UPDATE` and `FOR SHARE`, which SQLite drops, and `INDEXED BY name`, which PostgreSQL drops;
 * - `GREATEST(a, b)`.
 */
export interface Database {
  /** Whether other nodes may be using it too. */
  readonly shared: boolean;
  begin(): Promise<void>;
  /** Durable when it resolves. `broadcast` then reaches the other nodes. */
  commit(broadcast: readonly object[]): Promise<void>;
  /** Never fails. */
  rollback(): Promise<void>;
  all<Row>(sql: string, ...params: Param[]): Promise<Row[]>;
  /** Like `all`, with each row as an array, which is quicker. */
  tuples<Row extends unknown[]>(sql: string, ...params: Param[]): Promise<Row[]>;
  /** Returns how many rows changed. */
  run(sql: string, ...params: Param[]): Promise<number>;
  /** As if row by row. It may resolve before the database has answered: a later call, or the commit, then fails. */
  write(statement: RowWrite, rows: readonly (readonly Value[])[]): Promise<void>;
  /** Rising ids that are never given out again, even after a rollback. */
  nextIds(sequence: Sequence, count: number): Promise<number[]>;
  /** How many statements have changed something so far. */
  readonly writes: number;
  /** The clock that all nodes agree on. */
  clockMs(ownMs: number): Promise<number>;
  /** Whether an error is the database's state (down, full) and not the fault of one statement. */
  isOutage(error: unknown): boolean;
  /** Whether the same transaction may well succeed at once: it lost a race with another node, or its connection. */
  isTransient(error: unknown): boolean;
  /** Hears the other nodes' broadcasts. `missed` is called after a time in which it could not. */
  listen(hear: (broadcast: object[]) => void, missed: () => void): void;
  close(): Promise<void>;
}
