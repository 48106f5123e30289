import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { takenOf } from '../../../features/campaigns/progress.js';
import { parseDuration } from '../../../schema/duration.js';
import { duration } from '../output/figures.js';
import { Live } from '../output/live.js';
import { note, print, show } from '../output/print.js';
import { askedToEnd } from '../signals.js';
import { type UrgentTraffic, WORKLOADS } from './scenario.js';
import { conclusion, introduction, logLine, progress, type Summary } from './screens.js';
import { DemoSystem } from './system.js';

const UNATTENDED_DURATION = '10s';
const FRAME_MS = 200;
/** How long the end waits for replies that are on their way. */
const GRACE_MS = 3000;

export async function demo(options: { duration?: string; port?: number; json?: boolean }): Promise<void> {
  const written = options.duration ?? (process.stdout.isTTY ? undefined : UNATTENDED_DURATION);
  const durationMs = written === undefined ? Infinity : parseDuration(written, '--duration');
  const end = new AbortController();
  // SIGHUP is a closed terminal, after which the store should go too.
  void Promise.race([askedToEnd(), once(process, 'SIGHUP')]).then(() => end.abort());
  const system = await DemoSystem.open(options.port ?? 0);
  try {
    await system.campaign();
    (options.json ? note : print)(...introduction(system.dashboardUrl));
    const summarize = summarizer(system);
    const watching = watch(system, summarize, durationMs, end.signal).finally(() => end.abort());
    await Promise.all([watching, ...WORKLOADS.map((workload) => keepSending(system, workload, end.signal))]);
    for (let waitedMs = 0; system.stopwatch.onTheirWay > 0 && waitedMs < GRACE_MS; waitedMs += FRAME_MS)
      await sleep(FRAME_MS);
    show(options, await summarize(), conclusion);
  } finally {
    end.abort();
    await system.close();
  }
}

function summarizer(system: DemoSystem): () => Promise<Summary> {
  const startedAtMs = performance.now();
  return async () => {
    const campaign = await system.campaign();
    const elapsedMs = Math.ceil(performance.now() - startedAtMs);
    const { accepted, throttled } = system.mock.counts;
    return {
      elapsedMs,
      campaign: { state: campaign.state, total: campaign.total, sent: takenOf(campaign) },
      provider: { rate: system.providerRate, sentPerSecond: Math.round((accepted / elapsedMs) * 1000), throttled },
      urgent: system.stopwatch.tallies(),
      stillWaiting: system.stopwatch.onTheirWay,
    };
  };
}

async function watch(
  system: DemoSystem,
  summarize: () => Promise<Summary>,
  durationMs: number,
  end: AbortSignal,
): Promise<void> {
  const live = new Live();
  for (let now = await summarize(); now.elapsedMs < durationMs && !end.aborted; now = await summarize()) {
    const ending = Number.isFinite(durationMs) ? `Ends in ${duration(durationMs - now.elapsedMs)}.` : 'Ctrl-C ends it.';
    live.update(
      progress(now, system.stopwatch.arrivals, `* Computed from the backlog and the rate.  ${ending}`),
      logLine(now),
    );
    await pause(FRAME_MS, end);
  }
  live.clear();
}

async function keepSending(system: DemoSystem, workload: UrgentTraffic, end: AbortSignal): Promise<void> {
  // People do not write on the beat.
  for (let gapMs = FRAME_MS; await pause(gapMs, end); gapMs = workload.everyMs * (0.5 + Math.random()))
    await system.sendOne(workload);
}

/** False if the end came first. */
function pause(ms: number, end: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal: end }).catch(() => false);
}
