import assert from 'node:assert/strict';
import type { Daemon, Fairlane } from './fairlane.js';
import type { Report } from './figures.js';
import type { Mock, Provider } from './providers.js';
import { type Departures, sendRepliesDuring } from './replies.js';
import type { Trial } from './scenario.js';
import { percentile, perSecond } from './statistics.js';
import { until } from './time.js';
import { phoneNumberId } from './traffic.js';

export interface Contention {
  waitsMs: number[];
  usedPerSecond: number;
  busiestSecond: number;
}

/** Has customers write in, queues bulk on their number, and warms up the path that replies take. */
export async function prepareReplies({ scale }: Pick<Trial, 'scale'>, fairlane: Fairlane, backlog = 0): Promise<void> {
  await fairlane.run('openConversations');
  await fairlane.run('batches', { count: backlog, numbers: 1 });
  await fairlane.run('replies', { perSecond: 30, seconds: scale(3, 2) });
}

/** What the mock saw of the first number while `sendReplies` ran. */
export async function contention(mock: Mock, sendReplies: () => Promise<Departures>): Promise<Contention> {
  const before = await mock.call('counts');
  const departures = await sendReplies();
  const after = await mock.call('counts');
  assert.equal(after.refused, 0, `The provider refused ${after.refused} requests.`);
  return {
    waitsMs: await waitsMsOf(departures, mock),
    usedPerSecond: perSecond(after.accepted - before.accepted, after.atMs - before.atMs),
    busiestSecond: await mock.call('busiestSecond', phoneNumberId(0)),
  };
}

/** From the start of each call to the reply's arrival at the provider. */
export async function waitsMsOf(departures: Departures, provider: Provider): Promise<number[]> {
  assert(departures.size > 0, 'No reply was sent.');
  let arrivals = new Map<number, number>();
  await until('every reply to reach the provider', async () => {
    arrivals = await provider.replyArrivals();
    return [...departures.keys()].every((index) => arrivals.has(index));
  });
  return [...departures].map(([index, leftMs]) => (arrivals.get(index) as number) - leftMs);
}

export async function waitsMsDuring(
  work: Promise<unknown>,
  { fairlane, provider, perSecond = 50 }: { fairlane: Daemon; provider: Provider; perSecond?: number },
): Promise<number[]> {
  return waitsMsOf(await sendRepliesDuring(work, fairlane.api.send, perSecond), provider);
}

export function reportWaits(report: Report, waitsMs: number[], limitsMs: { p50?: number; p99?: number } = {}): void {
  for (const percent of [50, 99] as const) {
    const atMost = limitsMs[`p${percent}`];
    report(`reply wait p${percent}`, percentile(waitsMs, percent), 'ms', atMost ? { atMost } : undefined);
  }
  report('replies timed', waitsMs.length, '');
}
