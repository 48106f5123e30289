import { existsSync } from 'node:fs';
import { FairlaneError, invalid } from '../core/refusal.js';
import { isPostgres } from '../core/settings.js';
import type { Database, RowWrite } from './database.js';
import { openPostgres } from './postgres/open.js';
import { type ColumnType, join, NOTHING, raw, sql, type Value } from './sql.js';
import { inboxNumbers, inboxPrefix } from './sqlite/inbox-files.js';
import { openSqlite } from './sqlite/open.js';

const ROWS_AT_ONCE = 2000;
/** Each of these rows holds up to 256 KiB of a file. */
const CHUNKS_AT_ONCE = 32;

/** What belongs to the process that used the file, or is kept in another way by PostgreSQL. */
const LEFT_BEHIND = ['nodes', 'leases', 'sequences'];

const COLUMN_TYPES: Record<string, ColumnType> = { INTEGER: 'int', BIGINT: 'int', TEXT: 'text', BLOB: 'bytes' };

/** Copies an SQLite store into an empty PostgreSQL one, wholly or not at all. Returns the rows copied, by table. */
export async function transferStore({ from, to }: { from: string; to: string }): Promise<Record<string, number>> {
  if (!existsSync(from)) throw invalid([{ path: '--from', message: 'does not exist. Write the path of the store.' }]);
  if (!isPostgres(to)) throw invalid([{ path: '--to', message: 'is not valid. Write a postgres:// URL.' }]);
  // This takes the file's lock, so it refuses a running fairlane, and keeps one from starting.
  const source = await openSqlite(from);
  let target: Database | undefined;
  try {
    refuseUnapplied(from);
    target = await openPostgres(to);
    await target.begin();
    const copied = await copyAll(source, target);
    await target.commit([]);
    return copied;
  } catch (error) {
    await target?.rollback();
    if (error instanceof FairlaneError) throw error;
    throw new FairlaneError('unavailable', `The copy failed: ${(error as Error).message}. The file is unchanged.`);
  } finally {
    await Promise.all([source.close(), target?.close()]);
  }
}

function refuseUnapplied(store: string): void {
  const prefix = inboxPrefix(store);
  const [first] = inboxNumbers(prefix);
  if (first === undefined) return;
  const message = `has statuses waiting in ${prefix}${first}. Start and stop fairlane on it to apply them, or move that file away.`;
  throw invalid([{ path: '--from', message }], 'conflict');
}

async function copyAll(source: Database, target: Database): Promise<Record<string, number>> {
  // A node writes this row before any other. One that starts meanwhile waits for it, and then finds the copy.
  const [installation] = await source.tuples<[string]>(sql`SELECT value FROM meta WHERE name = 'installation'`);
  if (!installation) throw invalid([{ path: '--from', message: 'has never been used by fairlane. Check the path.' }]);
  if (!(await target.run(sql`INSERT INTO meta VALUES ('installation', ${installation[0]}) ON CONFLICT DO NOTHING`))) {
    throw invalid([{ path: '--to', message: 'has already been used by fairlane. Create a new database.' }], 'conflict');
  }

  const copied: Record<string, number> = {};
  const tables = sql`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name`;
  for (const [table] of await source.tuples<[string]>(tables)) {
    if (!LEFT_BEHIND.includes(table)) copied[table] = await copyTable(source, target, table);
  }
  // Ids go on from the last that was given out, which retention may have deleted.
  for (const [name, last] of await source.tuples<[string, number]>(sql`SELECT name, last FROM sequences`))
    await target.all(sql`SELECT setval(${raw(`'${name}_ids'`)}, ${last})`);
  return copied;
}

async function copyTable(source: Database, target: Database, table: string): Promise<number> {
  const described = sql`SELECT name, type, pk FROM pragma_table_info(${table}) ORDER BY pk`;
  const fields = await source.tuples<[name: string, type: string, placeInKey: number]>(described);
  const columns = Object.fromEntries(fields.map(([name, type]) => [name, COLUMN_TYPES[type] as ColumnType]));
  const primary = fields.filter(([, , placeInKey]) => placeInKey > 0).map(([name]) => name);
  const key = primary.length > 0 ? primary : ['rowid'];
  const limit = Object.values(columns).includes('bytes') ? CHUNKS_AT_ONCE : ROWS_AT_ONCE;
  const insert: RowWrite = { kind: 'insert', table, columns, ...(table === 'meta' && { onConflict: 'DO NOTHING' }) };

  for (let count = 0, after: Value[] = []; ; ) {
    const rest =
      after.length > 0
        ? sql`WHERE (${raw(`${key}`)}) > (${join(
            after.map((value) => sql`${value}`),
            ', ',
          )})`
        : NOTHING;
    const page = sql`SELECT ${raw(`${Object.keys(columns)}, ${key} FROM ${table}`)} ${rest} ORDER BY ${raw(`${key}`)} LIMIT ${limit}`;
    const rows = await source.tuples<Value[]>(page);
    await target.write(
      insert,
      rows.map((row) => row.slice(0, fields.length)),
    );
    // A write may resolve early, and the pages must not pile up in memory.
    await target.all(sql`SELECT 1`);
    count += rows.length;
    if (rows.length < limit) return count;
    after = (rows.at(-1) as Value[]).slice(fields.length);
  }
}
