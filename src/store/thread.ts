import { Worker } from 'node:worker_threads';
import { THREAD_OPTIONS, workerFile } from '../transport/worker-file.js';
import type { ConnectStore } from './protocol.js';

/** Runs the store in a thread of its own, so that no disk wait or long query reaches the scheduler's. */
export const connectToThread: ConnectStore = (identity, receive, lost) => {
  const worker = new Worker(workerFile('store'), { ...THREAD_OPTIONS, name: 'store', workerData: identity });
  let cause = new Error('its thread exited');
  const onExit = (): void => lost(cause);
  worker.on('message', receive);
  worker.on('error', (error: Error) => {
    cause = error;
  });
  worker.on('exit', onExit);
  return {
    send: (message) => worker.postMessage(message),
    async end() {
      worker.off('exit', onExit);
      await worker.terminate();
    },
  };
};
