import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { blocksIn, PROGRAMS, promisedOutputOf, ROOT, TYPED_CLIENT } from '../docs/pages.js';

const KEY = 'acme-key-for-tests-00001';
const COMPILER = `typescript@${JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).devDependencies.typescript}`;
const STRICT = '--strict --skipLibCheck false --module nodenext --target es2023 --types node';

const SOURCES = {
  'a tarball': async (folder) => `./${(await run(folder, `npm pack --silent "${ROOT}"`)).trim()}`,
  // What is committed, built by npm in a clone of its own.
  git: async () => `git+${pathToFileURL(ROOT)}#${(await run(ROOT, 'git rev-parse HEAD')).trim()}`,
};

const NO_INTERNALS = `
import type { Sender } from 'fairlane';
// @ts-expect-error
export type Service = Sender['service'];
// @ts-expect-error
export const wrong = (sender: Sender) => sender.send({ from: 'shop' });
`;

async function run(cwd, command, env = {}) {
  const options = { cwd, env: { ...process.env, NO_COLOR: '1', ...env } };
  const { stdout } = await promisify(exec)(command, options).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout;
}

/** Starts the installed daemon. Its provider is the installed mock. */
async function serve(folder) {
  const config = {
    listen: '127.0.0.1:0',
    store: './daemon.db',
    adminKey: 'admin-key-for-tests-0001',
    accounts: { main: { token: 'any-token', baseUrl: `${await start(folder, 'mock --port 0')}/v25.0` } },
    numbers: { shop: { account: 'main', phoneNumberId: '200000000000001', tenants: ['acme'] } },
    tenants: { acme: { key: KEY } },
  };
  writeFileSync(join(folder, 'fairlane.yaml'), JSON.stringify(config));
  return start(folder, 'serve');
}

/** Runs a command until the test ends, and resolves with the address that it prints. */
async function start(cwd, command) {
  const child = spawn('sh', ['-c', `exec node_modules/.bin/fairlane ${command} 2>&1`], { cwd });
  const closed = once(child, 'close');
  onTestFinished(() => child.kill() && closed);
  let output = '';
  for await (const line of createInterface(child.stdout)) {
    const [url] = line.match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
    if (url) return url;
    output += `${line}\n`;
  }
  throw new Error(`fairlane ${command} ended: ${output}`);
}

describe.for(Object.keys(SOURCES))('installed from %s', (source) => {
  let folder = '';

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'fairlane-install-'));
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ private: true, type: 'module' }));
    const fairlane = await SOURCES[source](folder);
    await run(folder, `npm install --no-audit --no-fund "${fairlane}" "${COMPILER}" openapi-fetch`);
    return () => rmSync(folder, { recursive: true });
  });

  async function compileAndRun(code, env = {}) {
    writeFileSync(join(folder, 'program.ts'), code);
    await run(folder, `npx --no -- tsc ${STRICT} program.ts`);
    expect(await run(folder, 'node program.js', env)).toBe(promisedOutputOf(code));
  }

  test('the demo runs', async () => {
    expect(await run(folder, 'npx --no -- fairlane demo --duration 3s')).toMatch(/interactive/i);
  });

  test('the dashboard is served', async () => {
    const url = await serve(folder);
    const page = await (await fetch(url)).text();
    const files = page.match(/dashboard\/[\w.]+/g);
    expect(files).toContain('dashboard/main.js');
    for (const file of files) expect((await fetch(`${url}/${file}`)).status, file).toBe(200);
  });

  test('a strict TypeScript program type-checks and runs', () =>
    compileAndRun(PROGRAMS.find(({ page }) => page === 'docs/reference/embedding.md').code + NO_INTERNALS));

  test('the docs’ typed client is generated, type-checks and runs', async () => {
    const env = { FAIRLANE_URL: await serve(folder), FAIRLANE_KEY: KEY };
    await run(folder, blocksIn('sh').find(({ code }) => code.includes('openapi-typescript')).code, env);
    await compileAndRun(TYPED_CLIENT.code, env);
  });
});
