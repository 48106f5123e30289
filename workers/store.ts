import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { serveStore } from '../src/service/queries/serve.js';
import { openDatabase } from '../src/store/open-database.js';
import type { FromStore, StoreIdentity } from '../src/store/protocol.js';

const port = parentPort as MessagePort;
const { location, node } = workerData as StoreIdentity;

const post = (message: FromStore): void => port.postMessage(message);
const opening = openDatabase(location, (progress) => post({ kind: 'upgrading', progress }));

port.on('message', serveStore(opening, node, post));
