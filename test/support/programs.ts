import { createServer } from 'node:net';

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
