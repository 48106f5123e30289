import { type MessagePort, parentPort } from 'node:worker_threads';
import { inBatches } from '../src/core/batches.js';
import { Feeds } from '../src/features/events/thread/feeds.js';
import type { ToThread } from '../src/features/events/thread/protocol.js';

const port = parentPort as MessagePort;
const feeds = new Feeds(inBatches(setImmediate, (messages) => port.postMessage(messages)));

port.on('message', (messages: ToThread[]) => {
  for (const message of messages) feeds.receive(message);
});
