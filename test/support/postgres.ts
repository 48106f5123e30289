import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, closeSync, existsSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './programs.js';

// The benchmarks use this file too, so it imports nothing from vitest.

const DEBIAN_VERSIONS = '/usr/lib/postgresql';

/** The folder of the server's programs, if they are installed. */
export function findPostgres() {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS).sort((a, b) => b - a) : [];
  const folders = [...versions.map((each) => join(DEBIAN_VERSIONS, each, 'bin')), ...process.env.PATH.split(delimiter)];
  return folders.find((folder) => existsSync(join(folder, 'initdb')));
}

export async function withClient(url, use) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}

/** Runs one statement on a connection of its own, and returns the rows. */
export const query = (url, sql, values = undefined) =>
  withClient(url, async (client) => (await client.query(sql, values)).rows);

/** Returns the URL of a new database on the same server: an empty one, or a copy of `template`. */
export async function createDatabase(serverUrl, template = 'template1') {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await query(serverUrl, `CREATE DATABASE ${name} TEMPLATE ${template} STRATEGY FILE_COPY`);
  return new URL(name, serverUrl).href;
}

export async function dropDatabase(url) {
  await query(new URL('postgres', url).href, `DROP DATABASE ${new URL(url).pathname.slice(1)} WITH (FORCE)`);
}

/** The server refuses to run as root. */
function serverUser() {
  const idOf = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  return process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
}

/** A server of its own in a temporary folder, on a free loopback port. `settings` are those of postgresql.conf. */
export async function startPostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'fairlane-postgres-'));
  const user = serverUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const program = (name) => join(findPostgres(), name);
  const options = { ...user, cwd: folder };
  const init = ['-D', folder, '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync'];
  await promisify(execFile)(program('initdb'), init, options);

  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const log = join(folder, 'server.log');
  const all = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', ...settings };
  const args = ['-D', folder, ...Object.entries(all).map(([name, value]) => `--${name}=${value}`)];

  // Our own child, and not pg_ctl's, so that an interrupted run takes the server with it.
  const up = async () => {
    const output = openSync(log, 'a');
    const child = spawn(program('postgres'), args, { ...options, stdio: ['ignore', output, output] });
    closeSync(output);
    const exited = once(child, 'exit');
    while (!(await query(url, 'SELECT 1').catch(() => false))) {
      if (child.exitCode !== null) throw new Error(`PostgreSQL did not start: ${readFileSync(log)}`);
      await sleep(50);
    }
    return (signal) => child.kill(signal) && exited;
  };
  let down = await up();
  return {
    url,
    log,
    createDatabase: () => createDatabase(url),
    /** With `crash`, it ends without a checkpoint. It stays down until `meanwhile` has resolved. */
    async restart({ crash = false, meanwhile = async () => {} } = {}) {
      await down(crash ? 'SIGQUIT' : 'SIGINT');
      await meanwhile();
      down = await up();
    },
    async stop() {
      await down('SIGQUIT');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
