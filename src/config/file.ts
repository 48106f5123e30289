import { createReadStream } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { TSchema } from '@sinclair/typebox';
import { FairlaneError } from '../core/refusal.js';
import { isObject } from '../schema/json.js';
import { pathTo, schemaAt } from '../schema/paths.js';
import { Audit } from './audit.js';
import { DEFAULTS } from './defaults.js';
import { checkConfig, isStoreUrl } from './resolve.js';
import { Config } from './schema.js';
import { fillVariables, maskVariables } from './variables.js';
import { parseYaml } from './yaml.js';

const MAX_FILE_MIB = 4;

const PROBLEM_OF_CODE: Record<string, string> = {
  ENOENT: 'does not exist. Check the path, or write a configuration with `fairlane init`.',
  EISDIR: 'is a folder. Name the configuration file itself.',
  EACCES: 'may not be read by this user. Check its owner and mode.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text. Save it as UTF-8.',
};

type Fill = (text: string, path: string) => string;

/** Reads a YAML or JSON configuration for the daemon. Its references are checked later, by `resolveConfig`. */
export async function readConfigFile(path: string, env: NodeJS.ProcessEnv = process.env): Promise<Config> {
  const written = parseYaml(maskVariables(await readText(path)), path);
  if (!isObject(written)) throw refusal(path, 'holds no settings. Write lines such as `store: ./fairlane.db`.');
  const config = checkConfig(
    Audit.run((audit) => typed(written, Config, '', (text, at) => fillVariables(text, at, env, audit))),
  );
  const { listen = DEFAULTS.listen, store = DEFAULTS.store } = config;
  return {
    ...config,
    listen,
    store: isStoreUrl(store) || store === ':memory:' ? store : resolve(dirname(path), store),
  };
}

async function readText(path: string): Promise<string> {
  const maxBytes = MAX_FILE_MIB * 2 ** 20;
  try {
    const bytes = await buffer(createReadStream(path, { end: maxBytes }));
    if (bytes.length <= maxBytes) return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    throw refusal(path, PROBLEM_OF_CODE[code] ?? `cannot be read (${code}). Check the path.`);
  }
  throw refusal(path, `is larger than ${MAX_FILE_MIB} MiB. Add tenants, accounts and numbers through the API instead.`);
}

/** Fills in variables, and gives each piece of text the type that the schema wants in its place. */
export function typed(value: unknown, schema: TSchema | undefined, path: string, fill: Fill): unknown {
  if (schema === undefined) return value;
  if (typeof value === 'string') return scalarOf(fill(value, path), schema);
  if (schema.type === 'array') {
    if (!Array.isArray(value)) return value ?? undefined;
    return value.map((item, index) => typed(item, schemaAt(schema, index), pathTo(path, index), fill));
  }
  if (schema.type !== 'object') return value;
  // A heading with nothing under it.
  if (value === null) return {};
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([written, part]) => {
      const key = fill(written, path);
      return [key, typed(part, schemaAt(schema, key), pathTo(path, key), fill)];
    }),
  );
}

function scalarOf(text: string, schema: TSchema): unknown {
  const types = (schema.anyOf ?? [schema]).map(({ type }: TSchema) => type);
  if (types.includes('boolean') && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  // 10.000 is ten to some people and ten thousand to others, so it is left as text, to be refused.
  if (types.includes('integer') && /^-?\d+(_\d{3})*(\.0|e\+?\d+)?$/.test(text)) return Number(text.replaceAll('_', ''));
  if (types.includes('number') && /^-?\d{0,9}\.?\d{1,9}$/.test(text)) return Number(text);
  return text;
}

function refusal(path: string, problem: string): FairlaneError {
  return new FairlaneError('invalid_config', `${path} ${problem}`);
}
