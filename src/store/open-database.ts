import type { Database } from './database.js';

/** Loads only the driver that is needed. */
export async function openDatabase(location: string): Promise<Database> {
  if (/^postgres(ql)?:/.test(location)) return (await import('./postgres/open.js')).openPostgres(location);
  return (await import('./sqlite/open.js')).openSqlite(location);
}
