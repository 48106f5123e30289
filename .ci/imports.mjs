// Checks that imports run one way, down to the core. Biome checks that no files import each other in a cycle.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** Highest first. A file belongs to the first layer that matches it, and may import that layer and those below. */
const LAYERS = [
  ['command line', /^(cli|entry\/cli)\//],
  ['entry', /^(entry\/|dashboard\/|index\.)/],
  ['main thread', /^(?!.*\/(queries\/|schemas[./]))(service|features|monitor|dispatch|runtime|simulate)\//],
  ['queries', /\/queries\//],
  ['store', /^store\//],
  ['recipients and transport', /^(recipients|transport)\//],
  ['schemas', /\/schemas[./]/],
  ['config', /^config\//],
  ['whatsapp', /^whatsapp\//],
  ['schema', /^schema\//],
  ['core', /^(core\/|version\.)/],
];

/** Any thread may load these. */
const SHARED = /^(transport\/worker-file|recipients\/phones\/)/;

const layerOf = (path) => LAYERS.findIndex(([, pattern]) => pattern.test(path));

function faultOf(from, specifier, isTypeOnly) {
  if (!specifier.startsWith('.'))
    return from.startsWith('core/') ? 'the core imports no library and does no I/O' : undefined;
  const to = join(dirname(from), specifier);
  if (from.startsWith('mock/'))
    return to.startsWith('mock/') ? undefined : 'the mock shares nothing with the sender that it checks';
  if (to.startsWith('mock/')) return layerOf(from) === 0 ? undefined : 'only the command line uses the mock';
  const [fromLayer, toLayer] = [layerOf(from), layerOf(to)];
  if (fromLayer < 0 || toLayer < 0) return 'a new folder needs a place in LAYERS';
  // The two sides of a thread's boundary share their types.
  if (isTypeOnly && !/^(core|store|schema|whatsapp|config)\//.test(from)) return undefined;
  if (toLayer >= fromLayer || (SHARED.test(to) && !from.startsWith('core/'))) return undefined;
  return `${LAYERS[fromLayer][0]} is below ${LAYERS[toLayer][0]}`;
}

const IMPORT = /^(?:import|export) (type )?(?:[^;'(]*? from )?'([^']+)'|import\('([^']+)'/gm;

for (const name of readdirSync('src', { recursive: true }).filter((each) => /\.tsx?$/.test(each))) {
  const file = join('src', name);
  for (const [, type, specifier, dynamic] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
    const fault = faultOf(relative('src', file), specifier ?? dynamic, type !== undefined);
    if (!fault) continue;
    console.error(`${file} imports ${specifier ?? dynamic}: ${fault}.`);
    process.exitCode = 1;
  }
}
