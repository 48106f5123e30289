import { expose } from '../harness/remote.js';

// The `fairlane` command, unchanged, in a process that can be asked for its CPU time and memory.

const program = expose({});
export type DaemonProgram = typeof program;

process.channel?.unref();
await import(new URL('cli/main.js', import.meta.resolve('fairlane')).href);
