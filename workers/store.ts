import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { openDatabase } from '../src/store/open-database.js';
import type { StoreIdentity } from '../src/store/protocol.js';
import { serveStore } from '../src/store/serve.js';

const port = parentPort as MessagePort;
const { location, node } = workerData as StoreIdentity;

port.on(
  'message',
  serveStore(openDatabase(location), node, (message) => port.postMessage(message)),
);
