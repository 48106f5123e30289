import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from 'fairlane';
import type { Api } from '../harness/api.js';
import { startDaemon } from '../harness/fairlane.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { bulkMessage } from '../harness/traffic.js';

const [NUMBERS, BATCH_SIZE] = [4, 20];
/** A restart lets a second pass before it sends, so this reaches well into the sending. */
const LONGEST_LIFE_MS = 2500;

/** A batch that got no answer is sent again with the same keys, as a careful client would. */
async function sendNextBatch(api: Api, acknowledged: Set<string>): Promise<void> {
  const indexes = Array.from({ length: BATCH_SIZE }, (_, place) => acknowledged.size + place);
  const batch = indexes.map((index) => ({ ...bulkMessage(index, NUMBERS), idempotencyKey: `order-${index}` }));
  for (const { id } of await api.sendBatch(batch)) acknowledged.add(id);
}

async function allMessages(api: Api): Promise<Message[]> {
  let page = await api.listMessages({ limit: 500 });
  const messages = page.data;
  while (page.next !== null) {
    page = await api.listMessages({ limit: 500, cursor: page.next });
    messages.push(...page.data);
  }
  return messages;
}

export const kills: Scenario = {
  about: '100 times `kill -9` at a random moment under load: nothing acknowledged is lost, and nothing goes twice',
  set: 'long',
  async run({ scope, scale, report }) {
    const provider = await startCounter(scope, { latencyMs: 20 });
    const setup = { provider, store: join(scope.folder(), 'fairlane.db'), numbers: NUMBERS, rate: 600 };
    const [rounds, acknowledged] = [scale(100, 3), new Set<string>()];
    for (let round = 0; round < rounds; round++) {
      await scope.within(async (scope) => {
        const fairlane = await startDaemon(scope, setup);
        const load = async (): Promise<never> => {
          for (; ; await sleep(15)) await sendNextBatch(fairlane.api, acknowledged);
        };
        // The load ends by failing: before the kill, that fails the scenario.
        const loading = load();
        await Promise.race([loading, sleep(Math.random() * LONGEST_LIFE_MS)]);
        await fairlane.kill();
        await loading.catch(() => {});
      });
    }

    const { api, run } = await startDaemon(scope, setup);
    await sendNextBatch(api, acknowledged);
    await run('drain');
    await run('checkNone', ['failed', 'skipped']);
    const stored = await allMessages(api);
    assert.deepEqual(new Set(stored.map(({ id }) => id)), acknowledged, 'The store lacks a message, or has one twice.');
    await checkSentOnce(provider);
    const recipientsOf = (state: string): string[] => stored.filter((each) => each.state === state).map(({ to }) => to);
    const lost = await provider.call('unreached', recipientsOf('accepted'));
    assert.equal(lost.length, 0, `${lost.length} messages are stored as accepted and never reached the provider.`);

    report('kills', rounds, '');
    report('acknowledged', acknowledged.size, '');
    report('left unknown', recipientsOf('unknown').length, '');
    report('of those, never sent', (await provider.call('unreached', recipientsOf('unknown'))).length, '');
  },
};
