import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { FairlaneError } from '../src/core/refusal.js';
import type { Errands, FromReader, ToReader } from '../src/features/campaigns/upload/protocol.js';
import { readUpload } from '../src/features/campaigns/upload/reading.js';

const port = parentPort as MessagePort;
const post = (message: FromReader): void => port.postMessage(message);
const waiting = new Map<number, (output: never) => void>();
let lastId = 0;

/** One that fails gets no answer: the main thread stops this one. */
const errand = (name: keyof Errands) => (input: unknown) =>
  new Promise<never>((resolve) => {
    waiting.set(++lastId, resolve);
    post({ kind: 'errand', id: lastId, name, input });
  });

port.on('message', (message: ToReader) => {
  // In a worker, this ends only the thread.
  if (message === 'stop') process.exit();
  waiting.get(message.id)?.(message.output as never);
  waiting.delete(message.id);
});

try {
  const errands = { addRows: errand('addRows'), contacts: errand('contacts'), mainContacts: errand('mainContacts') };
  post({ kind: 'done', reading: await readUpload(workerData, errands) });
} catch (error) {
  if (!(error instanceof FairlaneError)) throw error;
  post({ kind: 'refused', refusal: error.toJSON() });
}
