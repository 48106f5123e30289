import { statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { startDaemon } from '../harness/fairlane.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { startReceiver, tenantsPostingTo } from '../harness/receiver.js';
import type { Scenario } from '../harness/scenario.js';

// A commit writes whole pages, so the fewer messages share one, the more each of them writes.
const RATES = { 'flat out': undefined, 'at 1,000 a second': 1000 };

export const writeAheadLog: Scenario = {
  about: 'What SQLite’s write-ahead log takes for a message with three statuses and four events',
  async run({ scope, scale, report }) {
    const count = scale(10_000, 500);
    for (const [label, rate] of Object.entries(RATES)) {
      await scope.within(async (scope) => {
        const [provider, receiver] = await Promise.all([startCounter(scope), startReceiver(scope)]);
        const [store, tenants] = [join(scope.folder(), 'fairlane.db'), tenantsPostingTo(receiver.url, 1)];
        const fairlane = await startDaemon(scope, { provider, store, numbers: 1, rate, tenants });
        await provider.call('postStatusesTo', fairlane.url);
        // While a reader holds its snapshot, the log cannot start again, so it grows by all that is written.
        const reader = new Sqlite(store, { readonly: true }).exec('BEGIN; SELECT * FROM meta');
        scope.defer(() => reader.close());
        const before = statSync(`${store}-wal`).size;
        await fairlane.run('batches', { count, numbers: 1 });
        await receiver.untilEventsOf(count);
        await checkSentOnce(provider, count);
        report(`${label}: for each message`, (statSync(`${store}-wal`).size - before) / count / 1000, 'KB', {
          atMost: 5.3,
        });
        await provider.signal('SIGKILL');
      });
    }
  },
};
