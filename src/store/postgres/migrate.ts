import { SEQUENCES } from '../database.js';
import { META_TABLE, migrationsFrom, STORE_FORMAT } from '../schema.js';
import type { Connection } from './connection.js';

const DIALECT = { id: 'BIGINT PRIMARY KEY', bytes: 'BYTEA', keyed: '' };

/** "fairlane" in ASCII. */
const MIGRATION_LOCK = 0x666169726c616e65n;

/**
 * The head of a queue is found behind the index entries of all that has left it, until a vacuum removes them. So
 * these tables are vacuumed after a number of changes that hardly grows with their size.
 */
const QUEUE = `autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_scale_factor = 0.01,
  autovacuum_vacuum_cost_limit = 2000, vacuum_index_cleanup = on, vacuum_truncate = off`;
/** A few rows that change all the time. With room on their page, they do so without touching an index. */
const TALLY = `fillfactor = 30, autovacuum_vacuum_threshold = 1000, autovacuum_vacuum_scale_factor = 0.05,
  vacuum_truncate = off`;

const TUNING = `
  ALTER TABLE messages SET (${QUEUE});
  ALTER TABLE outbox SET (${QUEUE});
  ALTER TABLE counts SET (${TALLY});
  -- How many messages were in a state a minute ago says nothing about now, and would mislead the choice of index.
  ALTER TABLE messages ALTER state SET STATISTICS 0, ALTER stream SET STATISTICS 0, ALTER due_at SET STATISTICS 0;
`;

/** Text is compared byte by byte, as in SQLite. That is also quicker than any language's rules. */
const bytewise = (sql: string): string => sql.replaceAll(/\bTEXT\b/g, 'TEXT COLLATE "C"');

/** Brings the store up to date. Nodes that start together take turns, and all but the first find nothing to do. */
export async function migrate(connection: Connection): Promise<void> {
  const run = (text: string) => connection.query({ text });
  await run(`BEGIN READ WRITE; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
    SELECT pg_advisory_xact_lock(${MIGRATION_LOCK}); ${bytewise(META_TABLE)}`);
  const format = Number((await run(`SELECT value FROM meta WHERE name = 'format'`)).rows[0]?.value ?? 0);
  const migrations = migrationsFrom(format, DIALECT);
  if (format < STORE_FORMAT) {
    await run(`${bytewise(migrations)}; ${TUNING}
      ${SEQUENCES.map((name) => `CREATE SEQUENCE IF NOT EXISTS ${name}_ids;`).join('\n')}
      INSERT INTO meta VALUES ('format', '${STORE_FORMAT}') ON CONFLICT (name) DO UPDATE SET value = excluded.value`);
  }
  await run('COMMIT');
}
