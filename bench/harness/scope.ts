import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Owns processes, connections and folders, and disposes of them, the newest first. */
export class Scope {
  readonly #disposers: (() => unknown)[] = [];
  #closing: Promise<void> | undefined;

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  defer(dispose: () => unknown): void {
    this.#disposers.push(dispose);
  }

  folder(): string {
    const folder = mkdtempSync(join(tmpdir(), 'fairlane-bench-'));
    this.defer(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
  }

  /** Runs `work` in a scope of its own, so that nothing of it is left running beside what is measured next. */
  async within<Result>(work: (scope: Scope) => Promise<Result>): Promise<Result> {
    const inner = new Scope();
    this.defer(() => inner.close());
    try {
      return await work(inner);
    } finally {
      await inner.close();
    }
  }

  close(): Promise<void> {
    this.#closing = Promise.resolve(this.#closing).then(async () => {
      while (this.#disposers.length > 0) await this.#disposers.pop()?.();
    });
    return this.#closing;
  }
}

/** The outermost scope. Ctrl-C closes it too. */
export async function runProgram(work: (scope: Scope) => Promise<void>): Promise<never> {
  const scope = new Scope();
  const stop = (): Promise<never> => scope.close().then(() => process.exit());
  const fail = (cause: unknown): Promise<never> => {
    console.error(cause);
    process.exitCode = 1;
    return stop();
  };
  process.on('SIGINT', fail).on('SIGTERM', fail).on('uncaughtException', fail);
  return work(scope).then(stop, fail);
}
