import { dirname, resolve } from 'node:path';
import { FairlaneError } from '../core/refusal.js';
import { isObject } from '../schema/json.js';
import { Audit } from './audit.js';
import { DEFAULTS } from './defaults.js';
import { checkConfig, IN_MEMORY, isStoreUrl } from './resolve.js';
import { Config } from './schema.js';
import { readUtf8File } from './text-file.js';
import { typed } from './typed.js';
import { fillVariables, maskVariables } from './variables.js';
import { parseYaml } from './yaml.js';

const MAX_FILE_MIB = 4;

const PROBLEM_OF_CODE: Record<string, string> = {
  ENOENT: 'does not exist. Check the path, or write a configuration with `fairlane init`.',
  EISDIR: 'is a folder. Name the configuration file itself.',
  EACCES: 'may not be read by this user. Check its owner and mode.',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text. Save it as UTF-8.',
};

/** Reads a YAML or JSON configuration for the daemon. Its references are checked later, by `resolveConfig`. */
export async function readConfigFile(path: string, env: NodeJS.ProcessEnv = process.env): Promise<Config> {
  const written = parseYaml(maskVariables(await readText(path)), path);
  if (!isObject(written)) throw refusal(path, 'holds no settings. Write lines such as `store: ./fairlane.db`.');
  const config = checkConfig(
    Audit.run((audit) => typed(written, Config, '', (text, at) => fillVariables(text, at, env, audit))),
  );
  const { listen = DEFAULTS.listen, store = DEFAULTS.store } = config;
  for (const entry of [config.accounts, config.numbers].flatMap((entries) => Object.values(entries ?? {}))) {
    if (entry.tokenFile !== undefined) entry.tokenFile = resolve(dirname(path), entry.tokenFile);
  }
  return {
    ...config,
    listen,
    store: isStoreUrl(store) || store === IN_MEMORY ? store : resolve(dirname(path), store),
  };
}

async function readText(path: string): Promise<string> {
  const text = await readUtf8File(path, MAX_FILE_MIB).catch(({ code = '' }: NodeJS.ErrnoException) => {
    throw refusal(path, PROBLEM_OF_CODE[code] ?? `cannot be read (${code}). Check the path.`);
  });
  if (text !== undefined) return text;
  throw refusal(path, `is larger than ${MAX_FILE_MIB} MiB. Add tenants, accounts and numbers through the API instead.`);
}

function refusal(path: string, problem: string): FairlaneError {
  return new FairlaneError('invalid_config', `${path} ${problem}`);
}
