import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { createDatabase, dropDatabase } from './postgres.js';

/** Whether this run of the test is the one on PostgreSQL. */
export const onPostgres = inject('postgresUrl') !== undefined;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'fairlane-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The `store` setting for an empty store that goes when the test ends. A database that is not `bare` has its tables already. */
export async function emptyStore({ bare = false } = {}) {
  if (!onPostgres) return join(scratchFolder(), 'fairlane.db');
  const url = await createDatabase(inject('postgresUrl'), bare ? undefined : inject('migratedDatabase'));
  onTestFinished(() => dropDatabase(url));
  return url;
}
