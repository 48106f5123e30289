import { closeSync, mkdirSync, openSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { FairlaneError } from '../../core/refusal.js';
import type { Database } from '../database.js';
import { SQLITE } from '../migrations/dialect.js';
import { migrate, type ShowProgress } from '../migrations/migrate.js';
import { SqliteDatabase } from './database.js';

export async function openSqlite(path: string, showProgress?: ShowProgress): Promise<Database> {
  const opened: Sqlite.Database[] = [];
  const open = (file: string): Sqlite.Database => {
    createPrivately(file);
    opened.unshift(new Sqlite(file, { timeout: 0 }));
    return opened[0] as Sqlite.Database;
  };
  const close = (): void => {
    for (const connection of opened) connection.close();
  };
  try {
    mkdirSync(dirname(path), { recursive: true });
    createPrivately(path);
    // The lock is a file of its own, so that a backup can read the store. The system frees it when we die.
    open(`${realpathSync(path)}-lock`).exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    const connection = open(path);
    await prepare(connection, showProgress);
    return new SqliteDatabase(connection, close);
  } catch (error) {
    close();
    throw explain(error as Error & { code?: string }, path);
  }
}

/** Never opens a file that exists: closing it again would drop every lock that this process has on it. */
function createPrivately(file: string): void {
  try {
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  }
}

async function prepare(connection: Sqlite.Database, showProgress?: ShowProgress): Promise<void> {
  connection.exec(`
    PRAGMA busy_timeout = 2000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = FAST;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -8000;
    PRAGMA wal_autocheckpoint = 2000;
    PRAGMA journal_size_limit = 67108864;
  `);
  connection.exec('CREATE TABLE IF NOT EXISTS sequences (name TEXT PRIMARY KEY, last BIGINT NOT NULL) WITHOUT ROWID');
  const target = {
    dialect: SQLITE,
    commit: async (statements: string) => void connection.transaction(() => connection.exec(statements))(),
    value: async (query: string) => connection.prepare(query).pluck().get(),
  };
  await migrate(target, showProgress);
}

function explain(error: Error & { code?: string }, path: string): FairlaneError {
  if (error instanceof FairlaneError) return error;
  const message =
    error.code === 'SQLITE_BUSY'
      ? `The store ${path} is in use by another fairlane. Stop that one first, or use PostgreSQL to run several.`
      : `The store ${path} cannot be opened: ${error.message}.`;
  return new FairlaneError('unavailable', message);
}
