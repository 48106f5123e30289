import { startDaemon, startEmbedded } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed } from '../harness/measures.js';
import { startCounter, startMock } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import { startDistantPostgres, startPostgres } from '../harness/servers.js';
import { contention, prepareReplies, reportWaits } from '../harness/waits.js';

export const distantPostgres: Scenario = {
  about: 'PostgreSQL with 2 ms added to each round trip: throughput, and a reply behind a backlog at a rate of 1,000',
  async run({ scope, scale, report }) {
    const speedOn = (startStore: typeof startPostgres) =>
      scope.within(async (scope) => {
        const [provider, store] = [await startCounter(scope), await startStore(scope)];
        return batchSpeed(scope, startEmbedded, { provider, store, numbers: 20, count: scale(100_000, 1000) });
      });
    const [near, distant] = [await speedOn(startPostgres), await speedOn(startDistantPostgres)];
    reportSpeed(labelled(report, 'near'), 'messages', near);
    reportSpeed(labelled(report, 'distant'), 'messages', distant);
    report('distant against near', (100 * distant.perSecond) / near.perSecond, '%', { atLeast: 70 });

    const [provider, store] = [await startMock(scope, { latencyMs: 100 }), await startDistantPostgres(scope)];
    const fairlane = await startDaemon(scope, { provider, store, numbers: 1, rate: 1000 });
    await prepareReplies({ scale }, fairlane, scale(30_000, 5000));
    const { waitsMs } = await contention(provider, () =>
      fairlane.run('replies', { perSecond: 50, seconds: scale(8, 1) }),
    );
    reportWaits(labelled(report, 'distant'), waitsMs, { p50: 15 });
  },
};
