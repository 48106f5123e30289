import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { launchDaemon } from '../harness/fairlane.js';
import { peakResidentMb } from '../harness/measures.js';
import { ROOT } from '../harness/paths.js';
import { startCounter } from '../harness/providers.js';
import { labelled, type Scenario, type Trial } from '../harness/scenario.js';
import type { Scope } from '../harness/scope.js';
import { startPostgres } from '../harness/servers.js';
import { nowMs } from '../harness/time.js';
import { numberName, tenantName } from '../harness/traffic.js';

interface Sample {
  store: string;
  /** Runs one statement on a connection of its own. Resolves with the first value that it gives. */
  run(statement: string): Promise<unknown>;
}

/** Of every twenty copies, how many are of each of these messages in the sample. */
const ORIGINALS = [
  { id: 2, state: 'accepted', share: 14 },
  { id: 3, state: 'failed', share: 1 },
  { id: 7, state: 'queued', share: 5 },
];
const FIRST_COPY = 100;

const sampleFile = (database: string): Buffer =>
  gunzipSync(readFileSync(new URL(`test/store/samples/killed-1.${database}.gz`, ROOT)));

async function sqliteSample(scope: Scope): Promise<Sample> {
  const store = join(scope.folder(), 'fairlane.db');
  writeFileSync(store, sampleFile('sqlite'));
  const run = async (text: string): Promise<unknown> => {
    const db = new Sqlite(store);
    const statement = db.prepare(text);
    const value = statement.reader ? statement.pluck().get() : statement.run();
    db.close();
    return value;
  };
  return { store, run };
}

async function postgresSample(scope: Scope): Promise<Sample> {
  const store = await startPostgres(scope);
  const run = async (text: string): Promise<unknown> => {
    const client = new pg.Client(store);
    await client.connect();
    const { rows } = await client.query({ text, rowMode: 'array' }).finally(() => client.end());
    return rows?.[0]?.[0];
  };
  await run(sampleFile('postgres').toString());
  return { store, run };
}

/** Each copy has a recipient and a provider's key of its own. */
async function enlarge({ run }: Sample, count: number): Promise<void> {
  await run(`UPDATE streams SET tenant = '${tenantName(0)}', number = '${numberName(0)}'`);
  let first = FIRST_COPY;
  for (const { id, state, share } of ORIGINALS) {
    const last = first + (count * share) / 20 - 1;
    await run(`WITH RECURSIVE copies (n) AS (SELECT CAST(${first} AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n < ${last})
      INSERT INTO messages SELECT n, stream, state, reason, due_at, line, place,
        provider_key + n * 61803399 % 1000000007, cost, lane_reason, created_at, send_at, expires_at,
        CAST(919800000000 + n * 61803399 % 100000000 AS TEXT), NULL, details, history, content
      FROM copies, messages WHERE id = ${id}`);
    await run(`UPDATE counts SET n = n + ${last - first + 1}, top_id = ${last} WHERE state = '${state}' AND stream = 1
      AND reason = (SELECT COALESCE(reason, '') FROM messages WHERE id = ${id})`);
    first = last + 1;
  }
  await run('ANALYZE');
}

async function upgradeWithKill({ scope, scale, report }: Trial, sample: Sample): Promise<void> {
  const count = scale(1_000_000, 80_000);
  await enlarge(sample, count);
  const stored = Number(await sample.run('SELECT COUNT(*) FROM messages'));
  const setup = { provider: await startCounter(scope), store: sample.store, numbers: 1, retention: '3650d' };

  const startMs = nowMs();
  const killed = launchDaemon(scope, setup);
  const halfDone = async (): Promise<void> => {
    for (let copied = 0; copied < count / 2; ) [{ copied = 0 }] = await once(killed.log, 'upgrading the store');
  };
  const tooLate = killed.ready.then(() => assert.fail('The upgrade ended before the kill.'));
  const firstPeakMb = await peakResidentMb(killed, Promise.race([halfDone(), tooLate]));
  await killed.kill();
  const restarted = launchDaemon(scope, setup);
  const secondPeakMb = await peakResidentMb(restarted, restarted.ready);
  report('from launch to ready, with the kill and restart', (nowMs() - startMs) / 1000, 's', { atMost: 60 });
  report('peak resident', Math.max(firstPeakMb, secondPeakMb), 'MB', { atMost: 300 });

  const { api } = await restarted.ready;
  const queued = await api.cancelMessages({ dryRun: true });
  assert.ok(queued.count > count / 4 && queued.count <= stored - (count * 3) / 4, `${queued.count} are queued.`);
  assert.equal(
    Number(await sample.run('SELECT COUNT(*) FROM messages')),
    stored,
    'The upgrade lost or added messages.',
  );
}

export const upgrade: Scenario = {
  about: 'A store of 0.1.0 with 1,000,000 messages is upgraded, with a `kill -9` half way, on SQLite and PostgreSQL',
  async run(trial) {
    for (const [label, sampleIn] of Object.entries({ SQLite: sqliteSample, PostgreSQL: postgresSample })) {
      const report = labelled(trial.report, label);
      await trial.scope.within(async (scope) => upgradeWithKill({ ...trial, scope, report }, await sampleIn(scope)));
    }
  },
};
