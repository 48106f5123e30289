import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../harness/api.js';
import { startDaemon } from '../harness/fairlane.js';
import type { Report } from '../harness/figures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import type { Scope } from '../harness/scope.js';
import { bulkMessage } from '../harness/traffic.js';

const NUMBERS = 4;
/** A restart lets a second pass before it sends, so this reaches well into the sending. */
const LONGEST_LIFE_MS = 2500;

interface Load {
  /** Of each number. */
  rate: number | undefined;
  batchSize: number;
}

const LOADS: Record<string, Load> = {
  'at the numbers’ rate': { rate: 600, batchSize: 20 },
  'flat out': { rate: undefined, batchSize: 200 },
};

/** A batch that got no answer is sent again with the same keys, as a careful client would. */
async function sendNextBatch(api: Api, size: number, acknowledged: Set<string>): Promise<void> {
  const indexes = Array.from({ length: size }, (_, place) => acknowledged.size + place);
  const batch = indexes.map((index) => ({ ...bulkMessage(index, NUMBERS), idempotencyKey: `order-${index}` }));
  for (const { id } of await api.sendBatch(batch)) acknowledged.add(id);
}

async function allMessages(api: Api): Promise<{ id: string; to: string; state: string }[]> {
  const messages = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await api.listMessages(cursor ? { limit: 500, cursor } : { limit: 500 });
    messages.push(...page.data.map(({ id, to, state }) => ({ id, to, state })));
    cursor = page.next;
  }
  return messages;
}

async function killUnder({ rate, batchSize }: Load, rounds: number, scope: Scope, report: Report): Promise<void> {
  const provider = await startCounter(scope, { latencyMs: 20 });
  const setup = { provider, store: join(scope.folder(), 'fairlane.db'), numbers: NUMBERS, rate };
  const acknowledged = new Set<string>();
  for (let round = 0; round < rounds; round++) {
    await scope.within(async (scope) => {
      const fairlane = await startDaemon(scope, setup);
      const load = async (): Promise<never> => {
        for (; ; await sleep(15)) await sendNextBatch(fairlane.api, batchSize, acknowledged);
      };
      // The load ends by failing: before the kill, that fails the scenario.
      const loading = load();
      await Promise.race([loading, sleep(Math.random() * LONGEST_LIFE_MS)]);
      await fairlane.kill();
      await loading.catch(() => {});
    });
  }

  const { api, run } = await startDaemon(scope, setup);
  await sendNextBatch(api, batchSize, acknowledged);
  await run('drain');
  await run('checkNone', ['failed', 'skipped']);
  const stored = await allMessages(api);
  assert.deepEqual(new Set(stored.map(({ id }) => id)), acknowledged, 'The store lacks a message, or has one twice.');
  await checkSentOnce(provider);
  const recipientsOf = (state: string): string[] => stored.filter((each) => each.state === state).map(({ to }) => to);
  const lost = await provider.call('unreached', recipientsOf('accepted'));
  assert.equal(lost.length, 0, `${lost.length} messages are stored as accepted and never reached the provider.`);

  const neverSent = await provider.call('unreached', recipientsOf('unknown'));
  report('kills', rounds, '');
  report('acknowledged', acknowledged.size, '');
  report('left unknown', recipientsOf('unknown').length, '');
  report('of those, never sent', neverSent.length, '', { atMost: 30 });
}

export const kills: Scenario = {
  about:
    '100 times `kill -9` at a random moment, under two loads: next to nothing stays unsent, and nothing goes twice',
  set: 'long',
  async run({ scope, scale, report }) {
    for (const [name, load] of Object.entries(LOADS))
      await scope.within((scope) => killUnder(load, scale(100, 3), scope, labelled(report, name)));
  },
};
