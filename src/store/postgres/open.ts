import { FairlaneError } from '../../core/refusal.js';
import type { Database } from '../database.js';
import { Broadcasts } from './broadcasts.js';
import { Connection } from './connection.js';
import { PostgresDatabase } from './database.js';
import { migrate } from './migrate.js';

/** Named after a table, so that two stores in different schemas of one database do not hear each other. */
const CHANNEL = `SELECT 'fairlane_' || 'meta'::regclass::oid AS channel`;

export async function openPostgres(url: string): Promise<Database> {
  let broadcasts: Broadcasts | undefined;
  try {
    broadcasts = new Broadcasts(url, await prepare(url));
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
async function prepare(url: string): Promise<string> {
  const connection = await Connection.open(url, { patient: true });
  try {
    await migrate(connection);
    return (await connection.query({ text: CHANNEL })).rows[0].channel;
  } finally {
    connection.close();
  }
}
