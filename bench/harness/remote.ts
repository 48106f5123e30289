import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Scope } from './scope.js';

// Calls into a program that runs as a process of its own.

type Methods = Record<string, (...args: never[]) => unknown>;
type Answer = { id: number; value?: unknown; error?: Error };

export interface Usage {
  /** Over all its threads. */
  cpuMs: number;
  residentMb: number;
}

export interface Remote<Program extends Methods> {
  child: ChildProcess;
  /** Rejects when the process has ended. */
  ended: Promise<never>;
  call<Name extends keyof Program>(
    name: Name,
    ...args: Parameters<Program[Name]>
  ): Promise<Awaited<ReturnType<Program[Name]>>>;
  usage(): Promise<Usage>;
  signal(name: NodeJS.Signals): Promise<void>;
}

function usage(): Usage {
  const { user, system } = process.cpuUsage();
  return { cpuMs: (user + system) / 1000, residentMb: process.memoryUsage.rss() / 1e6 };
}

/** The program's side. It ends when the benchmark does. */
export function expose<Program extends Methods>(program: Program): Program {
  const methods: Methods = { ...program, usage };
  process.on('disconnect', () => process.exit());
  process.on('message', async ({ id, name, args }: { id: number; name: string; args: never[] }) => {
    try {
      process.send?.({ id, value: await methods[name]?.(...args) });
    } catch (error) {
      process.send?.({ id, error });
    }
  });
  return program;
}

export function launch<Program extends Methods>(
  scope: Scope,
  file: URL,
  { args = [], env = {} }: { args?: string[]; env?: NodeJS.ProcessEnv | undefined } = {},
): Remote<Program> {
  const child = fork(file, args, {
    env: { ...process.env, ...env },
    serialization: 'advanced',
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  child.stdout?.resume();
  const exited = once(child, 'exit');
  const ended = exited.then(([code, signal]) => Promise.reject(new Error(`${file} ended with ${code ?? signal}.`)));
  ended.catch(() => {});
  const signal = async (name: NodeJS.Signals): Promise<void> => {
    child.kill(name);
    await exited;
  };
  scope.defer(() => signal('SIGKILL'));

  let lastId = 0;
  child.on('message', (answer: Answer) => child.emit(`answer ${answer.id}`, answer));
  const call = async (name: keyof Program, ...args: unknown[]): Promise<never> => {
    const id = ++lastId;
    // A send fails only when the process has ended, which `ended` reports.
    child.send({ id, name, args }, () => {});
    const [{ value, error }] = await Promise.race([once(child, `answer ${id}`), ended]);
    if (error) throw error;
    return value as never;
  };
  return { child, ended, call, usage: () => call('usage'), signal };
}
