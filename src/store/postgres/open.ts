import { FairlaneError } from '../../core/refusal.js';
import type { Database } from '../database.js';
import { POSTGRES } from '../migrations/dialect.js';
import { migrate, type ShowProgress } from '../migrations/migrate.js';
import { Broadcasts } from './broadcasts.js';
import { Connection } from './connection.js';
import { PostgresDatabase } from './database.js';

/** Named after a table, so that two stores in different schemas of one database do not hear each other. */
const CHANNEL = `SELECT 'fairlane_' || 'meta'::regclass::oid AS channel`;

/** "fairlane" in ASCII. */
const MIGRATION_LOCK = 0x666169726c616e65n;

/** Text is compared byte by byte, as in SQLite. That is also quicker than any language's rules. */
const bytewise = (statements: string): string => statements.replaceAll(/\bTEXT\b/g, 'TEXT COLLATE "C"');

export async function openPostgres(url: string, showProgress?: ShowProgress): Promise<Database> {
  let broadcasts: Broadcasts | undefined;
  try {
    broadcasts = new Broadcasts(url, await prepare(url, showProgress));
    await broadcasts.listen();
    return new PostgresDatabase(url, await Connection.open(url), broadcasts);
  } catch (error) {
    broadcasts?.close();
    if (error instanceof FairlaneError) throw error;
    // Never the URL, which may hold a password.
    const message = `The PostgreSQL store cannot be opened: ${(error as Error).message}. Check the URL in store, and that the server is running.`;
    throw new FairlaneError('unavailable', message);
  }
}

/** Returns the store's channel. */
async function prepare(url: string, showProgress?: ShowProgress): Promise<string> {
  const connection = await Connection.open(url, { patient: true });
  const run = (text: string) => connection.query({ text });
  try {
    // Nodes that start together take turns, and all but the first find nothing to do. The lock ends with the connection.
    await run('SET statement_timeout = 0; SET lock_timeout = 0');
    await run(`SELECT pg_advisory_lock(${MIGRATION_LOCK})`);
    const target = {
      dialect: POSTGRES,
      commit: async (statements: string) => void (await run(`BEGIN READ WRITE; ${bytewise(statements)}; COMMIT`)),
      value: async (query: string) => Object.values((await run(query)).rows[0] ?? {})[0],
    };
    await migrate(target, showProgress);
    return (await run(CHANNEL)).rows[0].channel;
  } finally {
    connection.close();
  }
}
