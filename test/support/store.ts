import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { openSqlite } from '../../src/store/sqlite/open.js';
import { createDatabase, dropDatabase } from './postgres.js';

/** Whether this run of the test is the one on PostgreSQL. */
export const onPostgres = inject('postgresUrl') !== undefined;

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'fairlane-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

let migratedBytes: Buffer | undefined;

async function migratedFile() {
  const file = join(scratchFolder(), 'fairlane.db');
  if (migratedBytes) writeFileSync(file, migratedBytes);
  else {
    await (await openSqlite(file)).close();
    migratedBytes = readFileSync(file);
  }
  return file;
}

/** The `store` setting for an empty store that goes when the test ends. One that is not `bare` has its tables already. */
export async function emptyStore({ bare = false } = {}) {
  if (!onPostgres) return bare ? join(scratchFolder(), 'fairlane.db') : migratedFile();
  const url = await createDatabase(inject('postgresUrl'), bare ? undefined : inject('migratedDatabase'));
  onTestFinished(() => dropDatabase(url));
  return url;
}
