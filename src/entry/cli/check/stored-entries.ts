import { existsSync } from 'node:fs';
import { isStoreUrl } from '../../../config/resolve.js';
import type { Settings } from '../../../core/settings.js';
import { applyChange } from '../../../core/settings-change.js';
import { Codec } from '../../../features/tenants/codec.js';
import type { StoredEntry } from '../../../features/tenants/queries/directory.js';
import { readDirectory } from '../../../features/tenants/reading.js';
import type { Context } from '../../../runtime/context.js';
import { type Finding, problem } from './finding.js';

const ENTRIES = 'SELECT kind, name, version, body, sealed, claim FROM directory ORDER BY version';

/** The file's settings with the tenants, accounts and numbers that were added through the API, and what is wrong with those. */
export async function withStoredEntries(file: Settings): Promise<{ settings: Settings; findings: Finding[] }> {
  const rows = await readEntries(file.store).catch((error: Error) => error);
  if (rows instanceof Error) {
    const says = `The numbers that were added through the API were not checked: ${rows.message}.`;
    return { settings: file, findings: [problem(says, 'Check store, and that this user may read it.')] };
  }
  const since = async (after: number): Promise<StoredEntry[]> => rows.filter(({ version }) => version > after);
  const context = { settings: file, store: { directory: { since } } } as unknown as Context;
  const { changes, problems } = await readDirectory(context, new Codec(file), file, {
    version: 0,
    problems: new Map(),
  });
  const findings = [...problems].map(([entry, { error }]) =>
    problem(`${entry} was added through the API, and cannot be used with this file.`, error.message),
  );
  return { settings: applyChange(applyChange(undefined, file), { ...file, ...changes }), findings };
}

/** Takes no lock and migrates nothing, so a daemon may be running on the store. */
async function readEntries(store: string): Promise<StoredEntry[]> {
  if (isStoreUrl(store)) {
    const connection = await (await import('../../../store/postgres/connection.js')).Connection.open(store);
    const select = async (text: string) => (await connection.query({ text })).rows;
    return select(`SELECT 1 WHERE to_regclass('directory') IS NOT NULL`)
      .then((found) => (found.length > 0 ? select(ENTRIES) : []))
      .finally(() => connection.close());
  }
  if (!existsSync(store)) return [];
  const { default: Sqlite } = await import('better-sqlite3');
  const connection = new Sqlite(store, { readonly: true });
  try {
    return connection.prepare<[], StoredEntry>(ENTRIES).all();
  } finally {
    connection.close();
  }
}
