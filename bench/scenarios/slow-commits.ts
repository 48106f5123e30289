import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startDaemon } from '../harness/fairlane.js';
import { startMock } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import { contention, prepareReplies, reportWaits } from '../harness/waits.js';

const DELAY_MS = 5;

/** Loaded ahead of the C library, so that fairlane meets a slow disk and needs no hook. */
const SLOW_SYNC = `
  #include <sys/syscall.h>
  #include <unistd.h>
  int fsync(int file) { usleep(${DELAY_MS * 1000}); return syscall(SYS_fsync, file); }
  int fdatasync(int file) { usleep(${DELAY_MS * 1000}); return syscall(SYS_fdatasync, file); }
`;

export const slowCommits: Scenario = {
  about: 'What a reply waits behind a backlog when each commit takes 5 ms longer (needs Linux and cc)',
  async run({ scope, scale, report }) {
    const library = join(scope.folder(), 'slow-sync.so');
    execFileSync('cc', ['-shared', '-fPIC', '-xc', '-o', library, '-'], { input: SLOW_SYNC });
    const provider = await startMock(scope, { latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 80 }, { LD_PRELOAD: library });
    await prepareReplies({ scale }, fairlane, scale(30_000, 1000));

    const pace = { perSecond: 20, seconds: scale(12, 1) };
    const { waitsMs, usedPerSecond } = await contention(provider, () => fairlane.run('replies', pace));
    assert(Math.min(...waitsMs) >= DELAY_MS, 'A reply left sooner than one slow commit allows.');
    reportWaits(report, waitsMs, { p50: 12 });
    report('rate used', (100 * usedPerSecond) / 80, '%');
  },
};
