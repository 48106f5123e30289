/** What the two databases spell differently in a schema. */
export interface Dialect {
  /** The type of an integer primary key. */
  id: string;
  bytes: string;
  /** Follows a table whose primary key is all that it is read by. */
  keyed: string;
  /** Makes a source of ids for `nextIds`. */
  sequence(name: string): string;
  /** Statements that only PostgreSQL runs. */
  onPostgres(statements: string): string;
}

export const SQLITE: Dialect = {
  id: 'INTEGER PRIMARY KEY',
  bytes: 'BLOB',
  keyed: 'WITHOUT ROWID',
  sequence: () => '',
  onPostgres: () => '',
};

export const POSTGRES: Dialect = {
  id: 'BIGINT PRIMARY KEY',
  bytes: 'BYTEA',
  keyed: '',
  sequence: (name) => `CREATE SEQUENCE IF NOT EXISTS ${name}_ids;`,
  onPostgres: (statements) => statements,
};

/**
 * PostgreSQL's options for a table that is used as a queue. Its head is found behind the index entries of all that has
 * left it, until a vacuum removes them, so it is vacuumed after a number of changes that hardly grows with its size.
 */
export const QUEUE_OPTIONS = `autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_scale_factor = 0.01,
  autovacuum_vacuum_cost_limit = 2000, vacuum_index_cleanup = on, vacuum_truncate = off`;

/** For a few rows that change all the time. With room on their page, they do so without touching an index. */
export const COUNTER_OPTIONS = `fillfactor = 30, autovacuum_vacuum_threshold = 1000,
  autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off`;

/** One step of a migration: statements that commit together, or a copy that is made in many commits. */
export type MigrationStep = (dialect: Dialect) => string | ChunkedCopy;

export interface ChunkedCopy {
  /** A table with an integer `id`. Each commit deletes the rows that it has copied, so a restart goes on with the rest. */
  from: string;
  /** `rows` is the condition on `id` for one chunk. */
  copy(rows: string): string;
}
