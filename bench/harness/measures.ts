import type { Setup } from './config.js';
import type { Fairlane, Start } from './fairlane.js';
import type { Report, Target } from './figures.js';
import { type Counter, checkSentOnce } from './providers.js';
import type { Usage } from './remote.js';
import type { Scope } from './scope.js';
import { perSecond } from './statistics.js';
import { elapsedMs, repeatDuring, until } from './time.js';

export interface Speed {
  perSecond: number;
  cpuMicrosEach: number;
}

/** How fast `work` got through `count` things, and what each cost the process. */
export async function speedOf(
  subject: { usage(): Promise<Usage> },
  count: number,
  work: () => Promise<unknown>,
): Promise<Speed> {
  const before = await subject.usage();
  const ms = await elapsedMs(work);
  const { cpuMs } = await subject.usage();
  return { perSecond: perSecond(count, ms), cpuMicrosEach: ((cpuMs - before.cpuMs) * 1000) / count };
}

export function reportSpeed(report: Report, name: string, speed: Speed, target?: Target): void {
  report(name, speed.perSecond, '/s', target);
  report('CPU for each', speed.cpuMicrosEach, 'µs');
}

/** The store is not asked until the provider has seen them all, so that asking does not slow the sending. */
export async function untilStored(fairlane: Fairlane, provider: Counter, count: number): Promise<void> {
  await until('the provider to see them all', async () => (await provider.call('counts')).requests >= count, 300_000);
  await fairlane.run('drain');
}

interface BatchRun extends Setup {
  provider: Counter;
  count: number;
  /** How many of the numbers get messages. By default, all. */
  busy?: number;
  keyed?: boolean;
  env?: NodeJS.ProcessEnv;
}

/** Batches into a fresh fairlane, from the first enqueue to the last stored result. */
export async function batchSpeed(scope: Scope, start: Start, run: BatchRun): Promise<Speed> {
  const { count, busy, keyed, env, ...setup } = run;
  const fairlane = await start(scope, setup, env);
  const speed = await speedOf(fairlane, count, async () => {
    await fairlane.run('batches', { count, numbers: busy ?? setup.numbers, keyed });
    await untilStored(fairlane, setup.provider, count);
  });
  await fairlane.run('checkNone', ['failed', 'skipped', 'unknown']);
  await checkSentOnce(setup.provider, count);
  return speed;
}

export async function peakResidentMb(fairlane: Pick<Fairlane, 'usage'>, work: Promise<unknown>): Promise<number> {
  let peakMb = 0;
  const sample = async (): Promise<void> => {
    peakMb = Math.max(peakMb, (await fairlane.usage()).residentMb);
  };
  await repeatDuring(work, () => 100, sample);
  await sample();
  return peakMb;
}
