import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SendRequest } from 'fairlane';
import { startDaemon } from '../harness/fairlane.js';
import { peakResidentMb } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import { launch, type Remote } from '../harness/remote.js';
import { sendReplies, sendRepliesDuring } from '../harness/replies.js';
import { labelled, type Scenario, type Trial } from '../harness/scenario.js';
import type { Scope } from '../harness/scope.js';
import { percentile } from '../harness/statistics.js';
import { elapsedMs } from '../harness/time.js';
import { loginCode, phoneNumberId, tenantName } from '../harness/traffic.js';
import { waitsMsOf } from '../harness/waits.js';
import type { CaseName, NeighbourProgram } from '../programs/neighbour.js';

const CODES_PER_SECOND = 100;
/** For the work that a call leaves behind it. */
const AFTERWARDS_MS = 1000;

const startNeighbour = (scope: Scope): Remote<NeighbourProgram> =>
  launch(scope, new URL('../programs/neighbour.js', import.meta.url));

async function measure({ scope, scale, report }: Trial, name: CaseName, times: number): Promise<void> {
  const neighbour = startNeighbour(scope);
  const provider = await startCounter(scope, { latencyMs: 100, inSecondWaba: phoneNumberId(0) });
  const tenants = { [tenantName(0)]: {}, [tenantName(1)]: scale({}, { maxMediaBytes: 4e7 }) };
  // A payment problem must spare a second WABA even on the same account.
  const fairlane = await startDaemon(scope, {
    provider,
    numbers: 2,
    rate: 1000,
    tenants,
    accountEach: name !== 'unpaid',
  });
  const { key } = await fairlane.api.post(`/v1/tenants/${tenantName(1)}/keys`, '{"label":"bench","role":"full"}');
  const sendCode = (_: SendRequest, index: number) => fairlane.api.send(loginCode(index));
  await Promise.all([
    neighbour.call('prepare', name, times * scale(1, 0.02), fairlane.url, String(key)),
    sendReplies(sendCode, { perSecond: CODES_PER_SECOND, seconds: 1 }),
  ]);
  assert.equal((await fairlane.api.listMessages({ limit: 1 })).data[0]?.lane, 'critical');

  const acting = elapsedMs(() => neighbour.call('act'));
  const work = acting.then(() => sleep(AFTERWARDS_MS));
  const [ms, peakMb, departures] = await Promise.all([
    acting,
    peakResidentMb(fairlane, work),
    sendRepliesDuring(work, sendCode, CODES_PER_SECOND),
  ]);
  const waitsMs = await waitsMsOf(departures, provider);
  report('it took', ms / 1000, 's');
  report('the other’s codes, p99', percentile(waitsMs, 99), 'ms', { atMost: 100 });
  report('the other’s codes, worst', percentile(waitsMs, 100), 'ms', { atMost: 500 });
  report('peak resident', peakMb, 'MB', { atMost: 500 });
}

export const neighbours: Scenario = {
  about: 'One tenant does each thing that could stall the rest, at one size and at ten times it, beside login codes',
  set: 'long',
  async run(trial) {
    const known = await trial.scope.within((scope) => startNeighbour(scope).call('cases'));
    const names = (trial.cases ?? known) as CaseName[];
    assert(
      names.every((name) => known.includes(name)),
      `Choose cases from ${known.join(', ')}.`,
    );
    for (const times of trial.times ? [trial.times] : [1, 10]) {
      for (const name of names) {
        const report = labelled(trial.report, `${name} × ${times}`);
        await trial.scope.within((scope) => measure({ ...trial, scope, report }, name, times));
      }
    }
  },
};
