import { setImmediate as letOthersRun } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Type } from '@sinclair/typebox';
import type { Config } from '../../config/schema.js';
import type { Settings } from '../../core/settings.js';
import { operation } from '../../service/operation.js';
import type { Reloaded } from '../../service/service.js';
import { record } from '../audit/record.js';

const MAX_NAMED = 100;
const ENTRIES_PER_TURN = 200;

/** Takes a new configuration, or reads the file again. One that is refused leaves the old one running. */
export const reload = operation({
  method: 'POST',
  url: '/v1/reload',
  summary: 'Read the configuration file again',
  access: 'admin',
  // It writes its own entry, which names what changed.
  audit: false,
  response: Type.Object({ needsRestart: Type.Array(Type.String()) }),
  fromHttp: () => [],
  async run(service, caller, config?: Config): Promise<Reloaded> {
    const before = service.engine.directory.file;
    const reloaded = await service.reload(config);
    const fields = await changedSettings(before, service.engine.directory.file);
    await record(service, caller, { action: 'reload', tenant: null, target: null, details: { fields } });
    return reloaded;
  },
});

/** As in `slots` or `accounts.main`. */
async function changedSettings(before: Settings, after: Settings): Promise<string[]> {
  const changed: string[] = [];
  for (const field of Object.keys(after) as (keyof Settings)[]) {
    if (field === 'shortKeys') continue;
    const [was, is] = [before[field], after[field]];
    if (!(was instanceof Map && is instanceof Map)) {
      if (!isDeepStrictEqual(was, is)) changed.push(field.replace(/(Ms|Hash)$/, ''));
      continue;
    }
    for (const [index, name] of [...new Set([...was.keys(), ...is.keys()])].entries()) {
      if ((index + 1) % ENTRIES_PER_TURN === 0) await letOthersRun();
      if (!isDeepStrictEqual(was.get(name), is.get(name))) changed.push(`${field}.${name}`);
    }
  }
  return changed.slice(0, MAX_NAMED);
}
