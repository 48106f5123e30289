import { startDaemon } from '../harness/fairlane.js';
import { checkWebhooksAnswered, postWebhooksTo, startMock } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { percentile } from '../harness/statistics.js';
import { contention, prepareReplies, reportWaits } from '../harness/waits.js';

export const webhooks: Scenario = {
  about: '1,000 sends a second, each followed by three statuses, one to a POST, with replies meanwhile',
  async run({ scope, scale, report }) {
    const provider = await startMock(scope, { latencyMs: 100 });
    // Bulk leaves a reserve of 5 %, so this rate gives 1,000 sends.
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: scale(1070, 200) });
    await postWebhooksTo(provider, fairlane.url);
    await prepareReplies({ scale }, fairlane, scale(13_000, 700));

    await provider.call('takeWebhookWaitsMs');
    const pace = { perSecond: 50, seconds: scale(8, 1) };
    const { waitsMs, usedPerSecond } = await contention(provider, () => fairlane.run('replies', pace));
    const answersMs = await provider.call('takeWebhookWaitsMs');
    report('sends', usedPerSecond, '/s', { atLeast: 1000 });
    report('webhook answer p50', percentile(answersMs, 50), 'ms');
    report('webhook answer p99', percentile(answersMs, 99), 'ms', { atMost: 250 });
    reportWaits(report, waitsMs, { p99: 50 });

    await fairlane.run('drain');
    await checkWebhooksAnswered(provider);
    await fairlane.run('checkNone', ['accepted', 'sent', 'delivered', 'failed', 'unknown']);
  },
};
