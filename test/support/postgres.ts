import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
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

/** Runs one statement on a connection of its own, and returns the rows. */
export async function query(url, sql, values = undefined) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql, values)).rows;
  } finally {
    await client.end();
  }
}

/** Returns the URL of a new, empty database on the same server. */
export async function createDatabase(serverUrl) {
  const name = `test_${randomBytes(6).toString('hex')}`;
  await query(serverUrl, `CREATE DATABASE ${name}`);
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

/** A server of its own in a temporary folder, on a free loopback port. `settings` go into postgresql.conf. */
export async function startPostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'fairlane-postgres-'));
  const user = serverUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program, ...args) =>
    promisify(execFile)(join(findPostgres(), program), ['-D', folder, ...args], { ...user, cwd: folder });

  await run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  const port = await freePort();
  const all = { listen_addresses: '127.0.0.1', port, unix_socket_directories: '', ...settings };
  for (const [name, value] of Object.entries(all)) {
    appendFileSync(join(folder, 'postgresql.conf'), `${name} = '${value}'\n`);
  }

  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const log = join(folder, 'server.log');
  const up = () => run('pg_ctl', 'start', '--wait', '--log', log);
  const down = (mode) => run('pg_ctl', 'stop', '--wait', '--mode', mode);
  await up();
  return {
    url,
    log,
    createDatabase: () => createDatabase(url),
    /** With `crash`, it ends without a checkpoint. It stays down until `meanwhile` has resolved. */
    async restart({ crash = false, meanwhile = async () => {} } = {}) {
      await down(crash ? 'immediate' : 'fast');
      await meanwhile().finally(up);
    },
    async stop() {
      await down('immediate');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
