import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { ADMIN_KEY } from '../harness/config.js';
import { startDaemon } from '../harness/fairlane.js';
import { startCounter } from '../harness/providers.js';
import { writeCsv } from '../harness/recipient-files.js';
import type { Scenario } from '../harness/scenario.js';
import { median } from '../harness/statistics.js';
import { LARGEST_STORE, STORE_NUMBERS } from '../harness/stores.js';
import { elapsedMs } from '../harness/time.js';
import { numberName, recipient, tenantName } from '../harness/traffic.js';

const BIN = fileURLToPath(new URL('cli/main.js', import.meta.resolve('fairlane')));
const TRIES = 3;

export const commands: Scenario = {
  about: 'The command line from start to exit, beside a daemon that is sending, on a small store and one of 5,000,000',
  async run({ scope, scale, report, storeWith }) {
    const [tenant, from] = [`--tenant ${tenantName(1)}`, `--from ${numberName(1)}`];
    const list = writeCsv(scope, 1000);
    const lines = {
      status: 'status',
      send: `send ${tenant} ${from} --to ${recipient(1)} --text Hello`,
      'messages by recipient': `messages list ${tenant} --to ${recipient(1)}`,
      'a dry run of a cancel': `messages cancel ${tenant} --dry-run`,
      'a dry run of a campaign': `campaign send ${list} ${tenant} ${from} --template spring_sale --language en --param name code --dry-run`,
      usage: 'usage',
      templates: `templates ${from}`,
      audit: 'audit',
    };
    for (const stored of [10_000, scale(...LARGEST_STORE)]) {
      const store = await storeWith(stored);
      await scope.within(async (scope) => {
        const provider = await startCounter(scope);
        const { url } = await startDaemon(scope, { provider, store, numbers: STORE_NUMBERS, rate: 20 });
        const env = { FAIRLANE_URL: url, FAIRLANE_KEY: ADMIN_KEY };
        for (const [name, line] of Object.entries(lines)) {
          const run = () => promisify(execFile)(process.execPath, [BIN, ...line.split(' ')], { env });
          const timesMs: number[] = [];
          while (timesMs.length < TRIES) timesMs.push(await elapsedMs(run));
          report(`${stored.toLocaleString('en')} stored: ${name}`, median(timesMs), 'ms');
        }
      });
    }
  },
};
