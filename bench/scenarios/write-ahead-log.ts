import { statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { startDaemon } from '../harness/fairlane.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { startReceiver, tenantsPostingTo } from '../harness/receiver.js';
import type { Scenario } from '../harness/scenario.js';

// A commit writes whole pages, so the fewer messages share one, the more each of them writes.
// Each target is a third of what version 0.1.0 writes in this scenario.
const CASES = [
  { label: 'flat out', rate: undefined, atMost: 38.5 / 3 },
  { label: 'at 1,000 a second', rate: 1000, atMost: 61.6 / 3 },
];

export const writeAheadLog: Scenario = {
  about: 'What SQLite’s write-ahead log takes for a message with three statuses and four events',
  async run({ scope, scale, report }) {
    const count = scale(10_000, 500);
    for (const { label, rate, atMost } of CASES) {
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
        report(`${label}: for each message`, (statSync(`${store}-wal`).size - before) / count / 1000, 'KB', { atMost });
        await provider.signal('SIGKILL');
      });
    }
  },
};
