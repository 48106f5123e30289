import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync, truncateSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { COMMAND } from '../support/daemon.js';
import { freePort } from '../support/programs.js';
import { ADMIN_KEY, callApi } from '../support/rig.js';
import { emptyStore } from '../support/store.js';
import { scratchFile } from './run.js';

test('a log that cannot grow stops nothing, and is written again once it can', async () => {
  const listen = `127.0.0.1:${await freePort()}`;
  const config = scratchFile('fairlane.json', { listen, adminKey: ADMIN_KEY, store: await emptyStore() });
  const log = scratchFile('log', '');
  // A sparse file past the process's limit on file sizes refuses writes, as a full disk does.
  const fill = () => truncateSync(log, 2 ** 28);
  fill();
  const command = [
    '-c',
    'ulimit -f 131072; exec "$@"',
    'sh',
    process.execPath,
    ...COMMAND,
    'serve',
    '--config',
    config,
  ];
  const child = spawn('sh', command, { stdio: ['ignore', openSync(log, 'a'), 'inherit'] });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill('SIGKILL'));
  const statusOf = (method, path) => callApi(`http://${listen}`, method, path).then(({ status }) => status, String);

  await expect.poll(() => statusOf('GET', '/healthz')).toBe(200);
  expect([await statusOf('POST', '/v1/reload'), await statusOf('GET', '/healthz')]).toEqual([200, 200]);
  truncateSync(log, 0);
  await statusOf('POST', '/v1/reload');
  await expect.poll(() => readFileSync(log, 'utf8')).toContain('reloaded');
  fill();
  child.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
});
