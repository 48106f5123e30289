import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import type { LinkProgram } from '../programs/link.js';
import { ROOT } from './paths.js';
import { launch } from './remote.js';
import type { Scope } from './scope.js';

// Throwaway servers on loopback. Each start returns a URL.

const notInstalled = (debianPackage: string): Error => new Error(`It needs a server: apt-get install ${debianPackage}`);

/** The tests know how to start these servers. Their files are not type-checked, so tsc cannot build them. */
function testSupport(name: string) {
  const [source, built] = [new URL(`test/support/${name}.ts`, ROOT), new URL(`dist/bench/support/${name}.js`, ROOT)];
  const files = { entryPoints: [fileURLToPath(source)], outfile: fileURLToPath(built) };
  buildSync({ ...files, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
  return import(built.href);
}

export async function selfSigned(scope: Scope): Promise<{ file: string; tls: { key: string; cert: string } }> {
  return (await testSupport('certificate')).selfSigned(scope.folder());
}

/** With the memory that any guide would give it, and the default durability. */
export async function startPostgres(scope: Scope): Promise<string> {
  const postgres = await testSupport('postgres');
  if (!postgres.findPostgres()) throw notInstalled('postgresql');
  const server = await postgres.startPostgres({ shared_buffers: '512MB', work_mem: '32MB', max_wal_size: '4GB' });
  scope.defer(server.stop);
  return server.url;
}

/** Behind a link that adds 2 ms to each round trip. */
export async function startDistantPostgres(scope: Scope): Promise<string> {
  const link = launch<LinkProgram>(scope, new URL('../programs/link.js', import.meta.url));
  return link.call('listen', await startPostgres(scope), 2);
}

export async function startRabbit(scope: Scope): Promise<string> {
  const rabbitmq = await testSupport('rabbitmq');
  if (!rabbitmq.findRabbit()) throw notInstalled('rabbitmq-server');
  const server = await rabbitmq.startRabbit();
  scope.defer(server.stop);
  return server.url;
}

export async function startRedis(scope: Scope): Promise<string> {
  const port = await (await testSupport('programs')).freePort();
  // No snapshot or rewrite, which would fork the server in the middle of a run.
  const persistence = { appendonly: 'yes', appendfsync: 'always', save: '', 'auto-aof-rewrite-percentage': 0 };
  const settings = Object.entries({ bind: '127.0.0.1', port, dir: scope.folder(), ...persistence });
  const args = settings.flatMap(([name, value]) => [`--${name}`, String(value)]);
  const server = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 'inherit'] });
  await once(server, 'spawn').catch(() => Promise.reject(notInstalled('redis-server')));
  const exited = once(server, 'exit');
  scope.defer(() => server.kill('SIGKILL') && exited);
  for await (const line of createInterface(server.stdout)) {
    if (line.includes('Ready to accept connections')) return `redis://127.0.0.1:${port}`;
  }
  throw new Error('Redis did not start.');
}
