import { createRequire } from 'node:module';

/** Threads run from the build, also when the caller runs from the source. */
export function workerFile(name: string): string {
  return createRequire(import.meta.url).resolve(`#workers/${name}`);
}

export const THREAD_OPTIONS = {
  // Flags such as `--input-type` describe the host's entry point, and would stop a thread from starting.
  execArgv: [],
  // As on Node 20. Node 24 would let each thread take about 100 MB more, and be no faster.
  resourceLimits: { maxYoungGenerationSizeMb: 48 },
};
