import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { SendRequest } from 'fairlane';
import type { Provider } from './providers.js';
import type { Report } from './scenario.js';
import { percentile } from './statistics.js';
import { nowMs, repeatDuring, until } from './time.js';
import { replyMessage } from './traffic.js';

/** When each reply was handed over, by its index. */
export type Departures = Map<number, number>;
type Send = (reply: SendRequest) => Promise<unknown>;

export interface Pace {
  perSecond: number;
  seconds: number;
}

let nextIndex = 0;

/** Replies at random moments until `work` ends. None waits for the one before, so a stall counts for all it delays. */
export async function sendRepliesDuring(work: Promise<unknown>, send: Send, perSecond: number): Promise<Departures> {
  const departures: Departures = new Map();
  const calls: Promise<unknown>[] = [];
  await repeatDuring(
    work,
    () => (-Math.log(1 - Math.random()) * 1000) / perSecond,
    () => {
      const reply = replyMessage(nextIndex);
      departures.set(nextIndex++, nowMs());
      const call = send(reply);
      // A failure is thrown below, once `work` has ended.
      call.catch(() => {});
      calls.push(call);
    },
  );
  await Promise.all(calls);
  return departures;
}

export function sendReplies(send: Send, { perSecond, seconds }: Pace): Promise<Departures> {
  return sendRepliesDuring(sleep(seconds * 1000), send, perSecond);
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

export function reportWaits(report: Report, waitsMs: number[], limitsMs: { p50?: number; p99?: number } = {}): void {
  for (const percent of [50, 99] as const) {
    const atMost = limitsMs[`p${percent}`];
    report(`reply wait p${percent}`, percentile(waitsMs, percent), 'ms', atMost ? { atMost } : undefined);
  }
  report('replies timed', waitsMs.length, '');
}
