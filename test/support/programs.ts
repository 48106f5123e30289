import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** For the suite's Node processes. They fill the cores already, and little of their code repays thorough compiling. */
export const V8_FLAGS = [
  '--single-threaded-gc',
  '--no-wasm-tier-up',
  '--no-wasm-dynamic-tiering',
  // Later versions have no such flag, and a cheaper compiler for warm code.
  ...(process.version.startsWith('v20.') ? ['--interrupt-budget=2000000'] : []),
];

/**
 * Whether the tests that need an outside program can run. `found` is its path, if it is installed.
 * CI installs them all, and allows no skip.
 */
export function isInstalled(found, name, debianPackage) {
  if (found) return true;
  const advice = `${name} is not installed, so its tests are skipped. To install it: apt-get install ${debianPackage}`;
  if (process.env.FAIRLANE_NO_SKIP) throw new Error(advice);
  process.stderr.write(`${advice}\n`);
  return false;
}

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A server that ends with this process at the latest. */
export function launch(program, args, options = {}) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const killNow = () => child.kill('SIGKILL');
  process.once('exit', killNow);
  const launched = {
    output: '',
    hasEnded: false,
    async kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      await ended;
    },
  };
  const ended = once(child, 'exit')
    .catch((error) => (launched.output += error.message))
    .then(() => {
      launched.hasEnded = true;
      process.off('exit', killNow);
    });
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      launched.output = (launched.output + chunk).slice(-4000);
    });
  }
  return launched;
}
