// Checks that imports run one way, down to the core.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

/** Lowest first. A part may import itself and the layers before its own. `.` is the files directly in src. */
const LAYERS = [
  ['core', 'threads', 'version.js'],
  ['schema'],
  ['whatsapp', 'shapes'],
  ['config'],
  ['intake', 'sending'],
  ['store'],
  ['runtime'],
  ['campaigns', 'monitor', 'simulate'],
  ['api'],
  ['http', 'rabbitmq', 'dashboard'],
  ['.'],
  ['cli'],
];

const layerOf = (part) => LAYERS.findIndex((parts) => parts.includes(part));

function partOf(file) {
  const [first, ...rest] = relative('src', file)
    .replace(/\.tsx?$/, '.js')
    .split(sep);
  return rest.length > 0 || layerOf(first) >= 0 ? first : '.';
}

function faultOf(file, specifier) {
  const from = partOf(file);
  if (!specifier.startsWith('.')) return from === 'core' ? 'the core imports no library and does no I/O' : undefined;
  const to = partOf(join(dirname(file), specifier));
  if (to === from) return undefined;
  if (from === 'mock') return 'the mock shares nothing with the sender that it checks';
  if (to === 'mock') return from === 'cli' ? undefined : 'only the command line uses the mock';
  if (layerOf(from) < 0 || layerOf(to) < 0) return 'a new folder needs a place in LAYERS';
  return layerOf(to) < layerOf(from) ? undefined : `${from} is not above ${to}`;
}

const files = readdirSync('src', { recursive: true }).filter((name) => /\.tsx?$/.test(name));
for (const file of files.map((name) => join('src', name))) {
  for (const [, specifier] of readFileSync(file, 'utf8').matchAll(
    /(?:\} from |^import (?:.* from )?|import\()'([^']+)'/gm,
  )) {
    const fault = faultOf(file, specifier);
    if (!fault) continue;
    console.error(`${file} imports ${specifier}: ${fault}.`);
    process.exitCode = 1;
  }
}
