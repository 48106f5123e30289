import type { Database } from './database.js';

/** Loads only the driver that is needed. */
export async function openDatabase(location: string): Promise<Database> {
  const { openSqlite } = await import('./sqlite/open.js');
  return openSqlite(location);
}
