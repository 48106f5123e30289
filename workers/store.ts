import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { serveStore } from '../src/service/queries/serve.js';
import { openDatabase } from '../src/store/open-database.js';
import type { StoreIdentity } from '../src/store/protocol.js';

const port = parentPort as MessagePort;
const { location, node } = workerData as StoreIdentity;

port.on(
  'message',
  serveStore(openDatabase(location), node, (message) => port.postMessage(message)),
);
