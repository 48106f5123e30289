import { EventEmitter, once } from 'node:events';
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

/** A daemon that may not be ready yet. */
export interface Launched extends Pick<Daemon, 'usage' | 'kill'> {
  /** Emits each line of the log under its message. */
  log: EventEmitter;
  ready: Promise<Daemon>;
}

/** `fairlane serve`. Workloads run here, and call it over HTTP. */
export function startDaemon(scope: Scope, setup: Setup, env?: NodeJS.ProcessEnv): Promise<Daemon> {
  return launchDaemon(scope, setup, env).ready;
}

export function launchDaemon(scope: Scope, setup: Setup, env?: NodeJS.ProcessEnv): Launched {
  const file = join(scope.folder(), 'fairlane.json');
  writeFileSync(file, JSON.stringify(configOf(scope, setup)));
  const args = ['serve', '--config', file];
  const daemon = launch<DaemonProgram>(scope, new URL('../programs/daemon.js', import.meta.url), { args, env });
  const log = new EventEmitter();
  createInterface(daemon.child.stdout as Readable).on('line', (line) => {
    const fields = JSON.parse(line);
    log.emit(fields.msg, fields);
    if (fields.level > WARN_LEVEL) console.error(line);
  });
  const controls = { usage: daemon.usage, stop: () => daemon.signal('SIGTERM'), kill: () => daemon.signal('SIGKILL') };
  const ready = Promise.race([once(log, 'ready'), daemon.ended]).then(([{ url }]) => {
    const api = httpApi(scope, url);
    return { ...controls, url, api, run: runnerOn(api) };
  });
  return { ...controls, log, ready };
}

/** A program that calls `start()`. Workloads run inside it, so its CPU time includes theirs. */
export async function startEmbedded(scope: Scope, setup: Setup, env?: NodeJS.ProcessEnv): Promise<Fairlane> {
  const { listen: _, ...config } = configOf(scope, setup);
  const host = launch<HostProgram>(scope, new URL('../programs/host.js', import.meta.url), { env });
  await host.call('start', config);
  const run = ((name, input) => host.call('run', name, input)) as RunWorkload;
  return { run, usage: host.usage, stop: () => host.call('stop') };
}

export const WAYS_IN: [label: string, start: Start][] = [
  ['start()', startEmbedded],
  ['HTTP', startDaemon],
];
