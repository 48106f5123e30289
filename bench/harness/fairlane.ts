import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { DaemonProgram } from '../programs/daemon.js';
import type { HostProgram } from '../programs/host.js';
import { type RunWorkload, runnerOn } from '../workloads/index.js';
import { type HttpApi, httpApi } from './api.js';
import { configOf, type Setup } from './config.js';
import { launch, type Usage } from './remote.js';
import type { Scope } from './scope.js';

/** fairlane in a fresh process. */
export interface Fairlane {
  run: RunWorkload;
  usage(): Promise<Usage>;
  stop(): Promise<void>;
}

export interface Daemon extends Fairlane {
  url: string;
  api: HttpApi;
  kill(): Promise<void>;
}

export type Start = (scope: Scope, setup: Setup, env?: NodeJS.ProcessEnv) => Promise<Fairlane>;

const WARN_LEVEL = 40;

/** `fairlane serve`. Workloads run here, and call it over HTTP. */
export async function startDaemon(scope: Scope, setup: Setup, env?: NodeJS.ProcessEnv): Promise<Daemon> {
  const file = join(scope.folder(), 'fairlane.json');
  writeFileSync(file, JSON.stringify(configOf(scope, setup)));
  const args = ['serve', '--config', file];
  const daemon = launch<DaemonProgram>(scope, new URL('../programs/daemon.js', import.meta.url), { args, env });
  const ready = new Promise<string>((resolve) => {
    createInterface(daemon.child.stdout as Readable).on('line', (line) => {
      const { level, msg, url } = JSON.parse(line);
      if (msg === 'ready') resolve(url);
      if (level > WARN_LEVEL) console.error(line);
    });
  });
  const url = await Promise.race([ready, daemon.ended]);
  const api = httpApi(scope, url);
  const stop = (): Promise<void> => daemon.signal('SIGTERM');
  return { url, api, run: runnerOn(api), usage: daemon.usage, stop, kill: () => daemon.signal('SIGKILL') };
}

/** A program that calls `start()`. Workloads run inside it, so its CPU time includes theirs. */
export async function startEmbedded(scope: Scope, setup: Setup, env?: NodeJS.ProcessEnv): Promise<Fairlane> {
  const { listen: _, ...config } = configOf(scope, setup);
  const host = launch<HostProgram>(scope, new URL('../programs/host.js', import.meta.url), { env });
  await host.call('start', config);
  const run = ((name, input) => host.call('run', name, input)) as RunWorkload;
  return { run, usage: host.usage, stop: () => host.call('stop') };
}

export const FACES: [label: string, start: Start][] = [
  ['start()', startEmbedded],
  ['HTTP', startDaemon],
];
