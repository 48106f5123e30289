import type { ColumnType, DatabaseKind, Sql, Value } from './sql.js';

export type { ColumnType, Value } from './sql.js';

/**
 * No id is given out below this after a store has been opened. A backup does not know what was given out after it was
 * made, but the clock has passed all of that, since no store takes this many ids a millisecond.
 */
export const lowestNewId = (nowMs: number): number => Math.floor(nowMs) * 100;

/** Nobody can tell yet whether a commit took effect. After any other error, it did not. */
export class CommitInDoubt extends Error {}

type Columns = Record<string, ColumnType>;

/** One statement for many rows. Each row holds its values in the order of `columns`. */
export type RowWrite = { table: string; columns: Columns } & (
  | {
      kind: 'insert';
      /** What follows `ON CONFLICT`. */
      onConflict?: string | Sql;
      /** Fills the column `id` from this sequence, with no round trip. After a restore, ids may come again. */
      idsFrom?: string;
    }
  | {
      kind: 'update';
      /** How many of the last columns name the row. By default, one. */
      keyLength?: number;
      /** What to set a column to, from the SQL for the given value. By default, that value. */
      newValue?: (given: string) => string;
    }
  /** Deletes the rows that have these values. */
  | { kind: 'delete' }
);

/** One connection, used by one transaction at a time. */
export interface Database {
  readonly kind: DatabaseKind;
  /** Whether other nodes may be using it too. */
  readonly shared: boolean;
  begin(): Promise<void>;
  /** Durable when it resolves. `broadcast` then reaches the other nodes. */
  commit(broadcast: readonly object[]): Promise<void>;
  /** Never fails. */
  rollback(): Promise<void>;
  all<Row>(query: Sql): Promise<Row[]>;
  /** Like `all`, with each row as an array, which is quicker. */
  tuples<Row extends unknown[]>(query: Sql): Promise<Row[]>;
  /** Returns how many rows changed. */
  run(query: Sql): Promise<number>;
  /** As if row by row. It may resolve before the database has answered: a later call, or the commit, then fails. */
  write(statement: RowWrite, rows: readonly (readonly Value[])[]): Promise<void>;
  /** Rising ids that are never given out again, even after a rollback or a restore. The name is that of a `sequence` in a migration. */
  nextIds(sequence: string, count: number): Promise<number[]>;
  /** How many statements have changed something so far. */
  readonly writes: number;
  /** The clock that all nodes agree on. */
  clockMs(ownMs: number): Promise<number>;
  /** Whether an error is the database's state (down, full) and not the fault of one statement. */
  isOutage(error: unknown): boolean;
  /** Whether an error says that the database's own files are damaged. */
  isDamage(error: unknown): boolean;
  /** Whether the same transaction may well succeed at once: it lost a race with another node, or its connection. */
  isTransient(error: unknown): boolean;
  /** Hears the other nodes' broadcasts. `missed` is called after a time in which it could not. */
  listen(hear: (broadcast: object[]) => void, missed: () => void): void;
  /** A second connection, where transactions can run side by side. One that `givesWay` is the first to give up in a deadlock. */
  another?(terms: { givesWay: boolean }): Promise<Database>;
  close(): Promise<void>;
}

export function conflictClause({ onConflict }: { onConflict?: string | Sql }, kind: DatabaseKind): string {
  if (onConflict === undefined) return '';
  return `ON CONFLICT ${typeof onConflict === 'string' ? onConflict : onConflict.render(kind, () => '')}`;
}

/** The names of the columns that a write sets, and of those that find its row. */
export function splitColumns(write: RowWrite): [values: string[], key: string[]] {
  const names = Object.keys(write.columns);
  const keyLength = write.kind === 'update' ? (write.keyLength ?? 1) : write.kind === 'delete' ? names.length : 0;
  return [names.slice(0, names.length - keyLength), names.slice(names.length - keyLength)];
}
