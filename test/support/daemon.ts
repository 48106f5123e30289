import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { V8_FLAGS } from './programs.js';
import { callApi } from './rig.js';
import { scratchFolder } from './store.js';

export const BIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));
/** Node's arguments for the built command. */
export const COMMAND = [...V8_FLAGS, BIN];

/** `fairlane serve` as a real process, from the build. It is killed when the test ends. */
export async function startDaemon(config, { env = {} } = {}) {
  const file = join(scratchFolder(), 'fairlane.json');
  const rewrite = (next) => writeFileSync(file, typeof next === 'string' ? next : JSON.stringify(next));
  rewrite(config);
  const child = spawn(process.execPath, [...COMMAND, 'serve', '--config', file], { env: { ...process.env, ...env } });
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal);
  const signal = (name) => child.kill(name) && exited;
  onTestFinished(() => signal('SIGKILL'));

  const logs = [];
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const url = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => {
      const entry = JSON.parse(line);
      logs.push(entry);
      if (entry.msg === 'ready') resolve(entry.url);
    });
    exited.then((code) => reject(new Error(`fairlane exited with ${code}: ${stderr}`)));
  });
  return { url, child, logs, exited, rewrite, signal, http: (...call) => callApi(url, ...call) };
}
