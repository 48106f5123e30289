import assert from 'node:assert/strict';
import { type Daemon, startDaemon, WAYS_IN } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter, startMock } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { startPostgres } from '../harness/servers.js';
import { until } from '../harness/time.js';
import { contention, prepareReplies, reportWaits } from '../harness/waits.js';

async function ownsAccount({ api }: Daemon): Promise<boolean> {
  return (await api.status()).nodes.some(({ self, accounts }) => self && accounts > 0);
}

export const postgres: Scenario = {
  about: 'On PostgreSQL: the throughput of one node, and a reply taken by a node that does not own its account',
  async run({ scope, scale, report }) {
    for (const [wayIn, start] of WAYS_IN) {
      const speed = await scope.within(async (scope) => {
        const [provider, store] = [await startCounter(scope), await startPostgres(scope)];
        return batchSpeed(scope, start, { provider, store, numbers: 20, count: scale(60_000, 1000) });
      });
      reportSpeed(labelled(report, `${wayIn}, batches`), 'messages', speed);
    }

    const provider = await startMock(scope, { latencyMs: 100 });
    const setup = { provider, store: await startPostgres(scope), numbers: 1, rate: 1000 };
    const owner = await startDaemon(scope, setup);
    await until('the first node to take the account', () => ownsAccount(owner));
    const other = await startDaemon(scope, setup);
    await prepareReplies({ scale }, other, scale(30_000, 5000));
    const pace = { perSecond: 50, seconds: scale(8, 1) };
    const { waitsMs, usedPerSecond } = await contention(provider, () => other.run('replies', pace));
    assert(!(await ownsAccount(other)), 'The account moved to the node that took the replies.');
    reportWaits(labelled(report, 'through another node'), waitsMs, { p99: 50 });
    report('through another node: rate used', (100 * usedPerSecond) / setup.rate, '%');
  },
};
