import { openDatabase } from '../../src/store/open-database.js';
import { startPostgres } from './postgres.js';

/** One server for all the tests of a run. None of them cuts the power, so it need not wait for the disk. */
export default async function setup(project) {
  const server = await startPostgres({
    fsync: 'off',
    full_page_writes: 'off',
    wal_level: 'minimal',
    max_wal_senders: 0,
    shared_buffers: '32MB',
  });
  project.provide('postgresUrl', server.url);
  const migrated = await server.createDatabase();
  await (await openDatabase(migrated)).close();
  project.provide('migratedDatabase', new URL(migrated).pathname.slice(1));
  return server.stop;
}
