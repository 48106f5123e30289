import { MessageChannel } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { FairlaneError } from '../../../core/refusal.js';
import { THREAD_OPTIONS, workerFile } from '../../../transport/worker-file.js';
import type { ReaderCall, ReaderResult, ReaderTask, ReadingJob, StoreCalls, Tasks, ToReader } from './protocol.js';

/** Rows live for a moment, so a small young generation costs no time and saves much memory. */
const resourceLimits = { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 256 };
/** Starting a thread takes far longer than reading a small file. */
const IDLE_MS = 10_000;

type Threads = Pick<Piscina<ReaderTask, ReaderResult>, 'run' | 'destroy'>;
export type OpenReaders = (maxThreads: number) => Threads;

export function openReaders(maxThreads: number, idleTimeout = IDLE_MS): Threads {
  return new Piscina<ReaderTask, ReaderResult>({
    ...THREAD_OPTIONS,
    filename: workerFile('recipients'),
    resourceLimits,
    minThreads: 0,
    maxThreads,
    idleTimeout,
    atomics: 'disabled',
    recordTiming: false,
    // A thread that fails between two files fails no upload, and is replaced.
  }).on('error', () => {});
}

/** The threads that read files. They last only while files come. */
export class ReaderPool {
  private pool: Threads | undefined;

  constructor(
    private readonly open: () => Threads,
    private readonly signal: AbortSignal,
  ) {}

  /** Settles only once the thread has let go of the file. */
  async run<Task extends keyof Tasks>(task: Task, job: ReadingJob, calls: StoreCalls): Promise<Tasks[Task]> {
    const { signal } = this;
    signal.throwIfAborted();
    const { port1: port, port2 } = new MessageChannel();
    const post = (message: ToReader): void => port.postMessage(message);
    let failure: Error | undefined;
    // The thread ends itself: terminating it in the midst of a native call could take the process with it.
    const stop = (error: Error): void => {
      failure ??= error;
      post('stop');
    };
    const abort = (): void => stop(signal.reason);
    signal.addEventListener('abort', abort);
    port.on('message', ({ id, name, input }: ReaderCall) => {
      if (!failure) calls[name](input as never).then((output) => post({ id, output }), stop);
    });
    try {
      this.pool ??= this.open();
      const result = await this.pool.run({ task, job, port: port2 }, { transferList: [port2] });
      if ('refusal' in result) throw FairlaneError.from(result.refusal);
      if (failure) throw failure;
      return result.output as Tasks[Task];
    } catch (error) {
      throw failure ?? error;
    } finally {
      signal.removeEventListener('abort', abort);
      port.close();
    }
  }

  async close(): Promise<void> {
    await this.pool?.destroy();
  }
}
