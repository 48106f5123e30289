import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { ADMIN_KEY } from '../harness/config.js';
import { startDaemon } from '../harness/fairlane.js';
import { startCounter } from '../harness/providers.js';
import type { Scenario, Trial } from '../harness/scenario.js';
import { LARGEST_STORE, STORE_NUMBERS } from '../harness/stores.js';
import { elapsedMs, repeatDuring } from '../harness/time.js';
import { numberName, tenantName } from '../harness/traffic.js';

const [FIRST_DAY, DAYS] = [21_915, 31];
const CATEGORIES = ['marketing', 'utility', 'authentication'];
const COUNTRIES = ['BR', 'GB', 'IN', 'MX', 'US'];

/** The usage that so many priced messages leave in a month. Returns how many rows that is. */
function fillUsage(store: string, messages: number): number {
  const kinds = CATEGORIES.flatMap((category) => COUNTRIES.map((country) => [category, country]));
  const rows = DAYS * STORE_NUMBERS * kinds.length;
  const each = Math.ceil(messages / rows);
  const db = new Sqlite(store);
  const insert = db.prepare('INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)');
  db.transaction(() => {
    for (let day = FIRST_DAY; day < FIRST_DAY + DAYS; day++)
      for (let index = 0; index < STORE_NUMBERS; index++)
        for (const kind of kinds) insert.run(day, tenantName(index), numberName(index), ...kind, each, each);
  })();
  db.close();
  return rows;
}

async function timeUsage({ scope, scale, report, storeWith }: Trial): Promise<void> {
  const store = await storeWith(scale(...LARGEST_STORE));
  const rows = fillUsage(store, scale(...LARGEST_STORE));
  const fairlane = await startDaemon(scope, {
    provider: await startCounter(scope),
    store,
    numbers: STORE_NUMBERS,
    rate: 80,
  });
  const read = async (query: string): Promise<string> =>
    (await fetch(`${fairlane.url}/v1/usage${query}`, { headers: { authorization: `Bearer ${ADMIN_KEY}` } })).text();
  assert.equal(JSON.parse(await read('')).data.length, rows);
  for (const [label, query] of Object.entries({ 'all tenants': '', 'one tenant': `?tenant=${tenantName(7)}` })) {
    const triesMs: number[] = [];
    for (let round = 0; round < 5; round++) triesMs.push(await elapsedMs(() => read(query)));
    report(`a month’s usage of ${label}, the slowest of five`, Math.max(...triesMs), 'ms', { atMost: 50 });
  }
  await fairlane.stop();
}

async function timeWatching({ scope, scale, report }: Trial): Promise<void> {
  const numbers = scale(10_000, 600);
  const provider = await startCounter(scope, { latencyMs: 1000 });
  const fairlane = await startDaemon(scope, { provider, numbers, slots: 100 });
  await fairlane.run('batches', { count: numbers * 10, numbers });
  // The figure covers the last five seconds.
  const delayMsAfter = async (work: Promise<unknown>): Promise<number> =>
    work.then(async () => (await fairlane.api.status()).eventLoopDelayMs ?? Number.NaN);
  const watch = (): Promise<unknown> => Promise.all([fairlane.api.status({ history: true }), fairlane.api.metrics()]);
  report('event loop delay, unwatched', await delayMsAfter(sleep(7000)), 'ms');
  report('event loop delay, watched', await delayMsAfter(repeatDuring(sleep(7000), () => 1000, watch)), 'ms', {
    atMost: 20,
  });
  await fairlane.stop();
}

export const operator: Scenario = {
  about: 'Usage on a store of 5,000,000 messages; status and metrics while 10,000 tenants wait',
  async run(trial) {
    await trial.scope.within((scope) => timeUsage({ ...trial, scope }));
    await trial.scope.within((scope) => timeWatching({ ...trial, scope }));
  },
};
