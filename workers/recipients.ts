import { FairlaneError } from '../src/core/refusal.js';
import type { ReaderCall, ReaderResult, ReaderTask, ToReader } from '../src/features/campaigns/upload/protocol.js';
import { peekUpload, readUpload } from '../src/features/campaigns/upload/reading.js';

export default async function read({ task, job, port }: ReaderTask): Promise<ReaderResult> {
  const waiting = new Map<number, (output: never) => void>();
  let lastId = 0;
  /** One that fails gets no answer: the main thread stops this one. */
  const call = (name: ReaderCall['name']) => (input: unknown) =>
    new Promise<never>((resolve) => {
      waiting.set(++lastId, resolve);
      port.postMessage({ id: lastId, name, input } satisfies ReaderCall);
    });
  port.on('message', (message: ToReader) => {
    // In a worker, this ends only the thread.
    if (message === 'stop') process.exit();
    waiting.get(message.id)?.(message.output as never);
    waiting.delete(message.id);
  });

  const calls = {
    addRows: call('addRows'),
    audience: call('audience'),
    contacts: call('contacts'),
    mainContacts: call('mainContacts'),
  };
  try {
    return { output: task === 'peek' ? await peekUpload(job) : await readUpload(job, calls) };
  } catch (error) {
    if (!(error instanceof FairlaneError)) throw error;
    return { refusal: error.toJSON() };
  } finally {
    // A late stop must not end the next file's reading.
    port.removeAllListeners('message');
  }
}
