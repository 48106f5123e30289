import Sqlite from 'better-sqlite3';
import { isPostgres } from '../../src/core/settings.js';
import { withClient } from './postgres.js';

async function connectedTo(store, use) {
  if (isPostgres(store)) return withClient(store, (client) => use(async (text) => (await client.query(text)).rows));
  const connection = new Sqlite(store, { timeout: 20_000 });
  try {
    return await use((statement) => {
      const prepared = connection.prepare(statement);
      return prepared.reader ? prepared.all() : void prepared.run();
    });
  } finally {
    connection.close();
  }
}

/** Runs one statement on a store, beside the fairlane that may be using it, and returns the rows. */
export const sql = (store, statement) => connectedTo(store, (run) => run(statement));

/** Every row of every table. */
export async function dump(store) {
  const names = isPostgres(store)
    ? `SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'`
    : `SELECT name FROM sqlite_schema WHERE type = 'table'`;
  return connectedTo(store, async (run) => {
    const tables = {};
    for (const { name } of await run(names)) tables[name] = await run(`SELECT * FROM ${name}`);
    return tables;
  });
}

/** The names of the tables that hold any of these texts. */
export async function tablesHolding(store, texts) {
  const holds = (rows) => texts.some((text) => JSON.stringify(rows).includes(text));
  return Object.entries(await dump(store))
    .flatMap(([name, rows]) => (holds(rows) ? [name] : []))
    .sort();
}

const IS_IN_QUEUE = `EXISTS (SELECT 1 FROM queue WHERE queue.stream = messages.stream
  AND first_id = messages.id - messages.id % 48 AND (bits >> CAST(messages.id % 48 AS INTEGER)) & 1 = 1)`;

/** For a FROM clause: each message with its state, worked out from the tables without fairlane's code. */
export const MESSAGES = `(SELECT messages.id, stream, contact, ${IS_IN_QUEUE} AS is_in_queue,
    COALESCE(state, CASE WHEN ${IS_IN_QUEUE} THEN 'queued' ELSE 'sending' END) AS state,
    CASE WHEN state IS NULL AND send_at > created_at AND ${IS_IN_QUEUE} THEN 'scheduled' ELSE reason END AS reason
  FROM messages LEFT JOIN results ON results.id = messages.id) AS messages`;
