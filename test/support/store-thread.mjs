import { parentPort } from 'node:worker_threads';
import { serveStore } from '../../dist/src/service/queries/serve.js';
import { openDatabase } from '../../dist/src/store/open-database.js';

// As workers/store.ts, for one store after another.

parentPort.on('message', ({ location, node, port }) => {
  const post = (message) => port.postMessage(message);
  const opening = openDatabase(location, (progress) => post({ kind: 'upgrading', progress }));
  port.on('message', serveStore(opening, node, post));
});
