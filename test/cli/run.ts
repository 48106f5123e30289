import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { COMMAND } from '../support/daemon.js';
import { scratchFolder } from '../support/store.js';

/** The built command as a real process, with none of the developer's own settings. It is killed when the test ends. */
export function launch(args, { env = {}, cwd = scratchFolder() } = {}) {
  const child = spawn(process.execPath, [...COMMAND, ...args], { cwd, env });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  const ended = once(child, 'close').then(([code, signal]) => ({
    ...output,
    code: code ?? signal,
    json: () => JSON.parse(output.stdout),
  }));
  const signal = (name) => {
    child.kill(name);
    return ended;
  };
  onTestFinished(() => signal('SIGKILL'));
  async function printed(pattern) {
    await expect.poll(() => output.stdout + output.stderr, { timeout: 50_000 }).toMatch(pattern);
    return pattern.exec(output.stdout + output.stderr);
  }
  return { ended, signal, printed };
}

export const fairlane = (args, options) => launch(args, options).ended;

export function scratchFile(name, contents) {
  const file = join(scratchFolder(), name);
  writeFileSync(file, contents.constructor === Object ? JSON.stringify(contents) : contents);
  return file;
}
