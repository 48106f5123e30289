import { execSync } from 'node:child_process';
import { ROOT } from '../harness/paths.js';

const PACKAGE = new URL('bench/peers/', ROOT);

/** Installs the peers as their lock file has them, and builds their programs. */
export function preparePeers(): void {
  const run = (command: string): unknown => execSync(command, { cwd: PACKAGE, stdio: 'inherit' });
  run('npm install --no-save --no-audit --no-fund --loglevel=error');
  run('npm run -s build');
}

export const peerFile = (name: string): URL => new URL(`dist/peers/${name}.js`, PACKAGE);
