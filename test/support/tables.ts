import Sqlite from 'better-sqlite3';
import { query } from './postgres.js';

const isPostgres = (store) => store.startsWith('postgres');

/** Runs one statement on a store, beside the fairlane that may be using it, and returns the rows. */
export async function sql(store, statement) {
  if (isPostgres(store)) return query(store, statement);
  const connection = new Sqlite(store, { timeout: 20_000 });
  try {
    const prepared = connection.prepare(statement);
    return prepared.reader ? prepared.all() : void prepared.run();
  } finally {
    connection.close();
  }
}

/** Every row of every table. */
export async function dump(store) {
  const names = isPostgres(store)
    ? `SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'`
    : `SELECT name FROM sqlite_schema WHERE type = 'table'`;
  const tables = {};
  for (const { name } of await sql(store, names)) tables[name] = await sql(store, `SELECT * FROM ${name}`);
  return tables;
}

/** The names of the tables that hold any of these texts. */
export async function tablesHolding(store, texts) {
  const holds = (rows) => texts.some((text) => JSON.stringify(rows).includes(text));
  return Object.entries(await dump(store))
    .flatMap(([name, rows]) => (holds(rows) ? [name] : []))
    .sort();
}
