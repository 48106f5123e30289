import { Worker } from 'node:worker_threads';
import { FairlaneError } from '../../../core/refusal.js';
import { THREAD_OPTIONS, workerFile } from '../../../transport/worker-file.js';
import type { FromReader, ReadingJob, StoreCalls, Tasks, ToReader } from './protocol.js';

/** Rows live for a moment, so a small young generation costs no time and saves much memory. */
const resourceLimits = { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 256 };

/** Reads a file in a thread of its own. It settles once that thread has ended. */
export function runInThread<Task extends keyof Tasks>(
  task: Task,
  job: ReadingJob,
  calls: StoreCalls,
  signal: AbortSignal,
): Promise<Tasks[Task]> {
  signal.throwIfAborted();
  const options = { ...THREAD_OPTIONS, name: 'recipients', workerData: { task, job }, resourceLimits };
  const worker = new Worker(workerFile('recipients'), options);
  const post = (message: ToReader): void => worker.postMessage(message);
  let result: Tasks[Task] | Error | undefined;
  // The thread ends itself: terminating it in the midst of a native call could take the process with it.
  const end = (outcome: Tasks[Task] | Error): void => {
    result ??= outcome;
    post('stop');
  };
  const abort = (): void => end(signal.reason);

  signal.addEventListener('abort', abort);
  worker.on('error', end);
  worker.on('message', (message: FromReader) => {
    if (message.kind === 'done') end(message.result as Tasks[Task]);
    else if (message.kind === 'refused') end(FairlaneError.from(message.refusal));
    else if (!result)
      calls[message.name](message.input as never).then((output) => post({ id: message.id, output }), end);
  });
  return new Promise((resolve, reject) => {
    worker.on('exit', () => {
      signal.removeEventListener('abort', abort);
      if (result && !(result instanceof Error)) resolve(result);
      else reject(result ?? new Error('The thread that reads recipients exited early.'));
    });
  });
}
