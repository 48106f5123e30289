import { createRequire } from 'node:module';

/** Threads run from the build, also when the caller runs from the source. */
export function workerFile(name: string): string {
  return createRequire(import.meta.url).resolve(`#workers/${name}`);
}

/** Flags such as `--input-type` describe the host's entry point, and would stop a thread from starting. */
export const THREAD_OPTIONS = { execArgv: [] };
