import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { ROOT } from '../harness/paths.js';

const PACKAGE = new URL('bench/peers/', ROOT);

/** Installs the peers, the first time, and builds their programs. */
export function preparePeers(): void {
  const run = (command: string): unknown => execSync(command, { cwd: PACKAGE, stdio: 'inherit' });
  if (!existsSync(new URL('node_modules', PACKAGE))) run('npm ci');
  run('npm run -s build');
}

export const peerFile = (name: string): URL => new URL(`dist/peers/${name}.js`, PACKAGE);
