import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { readConfigFile } from '../../src/config/file.js';
import { resolveConfig } from '../../src/config/resolve.js';
import { COMMAND } from '../support/daemon.js';
import { baseConfig, EVENT_SECRET, merge } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';
import { blocksIn, PROGRAMS, promisedOutputOf, ROOT, TYPED_CLIENT } from './pages.js';

const node = (args, cwd) =>
  promisify(execFile)(process.execPath, args, { cwd, timeout: 50_000, env: { ...process.env, NO_COLOR: '1' } });

// The typed client needs packages from the registry, so test/package runs it.
test.for(PROGRAMS.filter((program) => program !== TYPED_CLIENT))(
  'the program in $page prints what it says, and ends by itself',
  async ({ code, language }) => {
    const folder = scratchFolder();
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(ROOT, join(folder, 'node_modules/fairlane'));
    writeFileSync(join(folder, 'example.mjs'), transformSync(code, { loader: language }).code);
    expect(await node(['example.mjs'], folder)).toEqual({ stdout: promisedOutputOf(code), stderr: '' });
  },
);

const YAML = blocksIn('yaml').map((block) => ({ ...block, value: parse(block.code) }));
const isWorkload = ({ value }) => 'traffic' in value || 'campaigns' in value;
const isForPrometheus = ({ value }) => 'scrape_configs' in value;

test.for(YAML.filter((block) => !isWorkload(block) && !isForPrometheus(block)))(
  'the settings in $page are valid as part of a configuration',
  async ({ code, value }) => {
    const file = join(scratchFolder(), 'fairlane.yaml');
    writeFileSync(file, stringify(merge(baseConfig('./fairlane.db', 'http://127.0.0.1:9090/v25.0'), value)));
    const env = Object.fromEntries([...code.matchAll(/\$\{(\w+)/g)].map(([, name]) => [name, EVENT_SECRET]));
    const config = await readConfigFile(file, env);
    expect(() => resolveConfig(config)).not.toThrow();
  },
);

test.for(YAML.filter(isWorkload))('the workload in $page can be simulated', async ({ code }) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'workload.yaml'), code);
  expect((await node([...COMMAND, 'simulate', 'workload.yaml'], folder)).stdout).toContain('bulk');
});
