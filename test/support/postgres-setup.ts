import { startPostgres } from './postgres.js';

/** One server for all the tests of a run. None of them cuts the power, so it need not wait for the disk. */
export default async function setup(project) {
  const server = await startPostgres({ fsync: 'off' });
  project.provide('postgresUrl', server.url);
  return server.stop;
}
