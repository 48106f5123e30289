import assert from 'node:assert/strict';
import { WAYS_IN } from '../harness/fairlane.js';
import { reportSpeed, speedOf } from '../harness/measures.js';
import { startMock } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';

export const statuses: Scenario = {
  about: 'Signed status webhooks, one to a POST, from 64 clients',
  async run({ scope, scale, report }) {
    const count = scale(15_000, 300);
    for (const [wayIn, start] of WAYS_IN) {
      await scope.within(async (scope) => {
        const provider = await startMock(scope, { ledger: true });
        const fairlane = await start(scope, { provider, numbers: 20 });
        await fairlane.run('batches', { count, numbers: 20 });
        await fairlane.run('drain');
        const sends = await provider.call('accepted');
        assert.equal(sends.length, count, `The provider accepted ${sends.length} of ${count}.`);
        await fairlane.run('signStatuses', sends);

        const speed = await speedOf(fairlane, 3 * count, () => fairlane.run('postStatuses', { clients: 64 }));
        await fairlane.run('checkNone', ['accepted', 'sent', 'delivered', 'failed']);
        reportSpeed(labelled(report, wayIn), 'statuses', speed, { atLeast: 8000 });
      });
    }
  },
};
