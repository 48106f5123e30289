import { isPostgres } from '../core/settings.js';
import type { Database } from './database.js';
import type { ShowProgress } from './migrations/migrate.js';

/** Loads only the driver that is needed. */
export async function openDatabase(location: string, showProgress?: ShowProgress): Promise<Database> {
  if (isPostgres(location)) return (await import('./postgres/open.js')).openPostgres(location, showProgress);
  return (await import('./sqlite/open.js')).openSqlite(location, showProgress);
}
