import { MessageChannel, Worker } from 'node:worker_threads';
import { openReaders as openOwnReaders } from '../../src/features/campaigns/upload/reader-pool.js';
import { openPool } from '../../src/transport/pool.js';

// Starting threads takes most of a short test's time. So those of a fairlane that has stopped serve the next one.

const storeThreads = [];
const senderPools = [];
const readerPools = [];

function connectStore(identity, receive, lost) {
  const thread = storeThreads.pop() ?? new Worker(new URL('store-thread.mjs', import.meta.url), { execArgv: [] });
  const { port1: port, port2 } = new MessageChannel();
  thread.once('error', lost).unref();
  thread.postMessage({ ...identity, port: port2 }, [port2]);
  port.on('message', receive);
  return {
    send: (message) => port.postMessage(message),
    async end() {
      port.close();
      storeThreads.push(thread.off('error', lost));
    },
  };
}

function openTransport(threads, listener) {
  const used = senderPools.pop() ?? { listener: {}, pool: undefined };
  Object.assign(used.listener, listener);
  used.pool ??= openPool(threads, used.listener);
  return {
    ready: () => used.pool.ready(),
    send: (...task) => used.pool.send(...task),
    // Spare sockets would go on being opened after their provider has gone.
    keepWarm() {},
    close: async () => void senderPools.push(used),
  };
}

function openReaders(threads) {
  const pool = readerPools.pop() ?? openOwnReaders(threads, Infinity);
  return { run: (...task) => pool.run(...task), destroy: async () => void readerPools.push(pool) };
}

export const USED_THREADS = { connectStore, openTransport, openReaders };
