import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { FairlaneError } from '../src/core/refusal.js';
import type { FromReader, StoreCalls, ToReader } from '../src/features/campaigns/upload/protocol.js';
import { peekUpload, readUpload } from '../src/features/campaigns/upload/reading.js';

const port = parentPort as MessagePort;
const post = (message: FromReader): void => port.postMessage(message);
const waiting = new Map<number, (output: never) => void>();
let lastId = 0;

/** One that fails gets no answer: the main thread stops this one. */
const call = (name: keyof StoreCalls) => (input: unknown) =>
  new Promise<never>((resolve) => {
    waiting.set(++lastId, resolve);
    post({ kind: 'call', id: lastId, name, input });
  });

port.on('message', (message: ToReader) => {
  // In a worker, this ends only the thread.
  if (message === 'stop') process.exit();
  waiting.get(message.id)?.(message.output as never);
  waiting.delete(message.id);
});

try {
  const { task, job } = workerData;
  const calls = {
    addRows: call('addRows'),
    audience: call('audience'),
    contacts: call('contacts'),
    mainContacts: call('mainContacts'),
  };
  post({ kind: 'done', result: task === 'peek' ? await peekUpload(job) : await readUpload(job, calls) });
} catch (error) {
  if (!(error instanceof FairlaneError)) throw error;
  post({ kind: 'refused', refusal: error.toJSON() });
}
