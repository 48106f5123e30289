import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { Provider, type Request } from './work.js';

// The thread that posts for the bare SQLite pipeline.

export type Job = [id: number, ...Request];
export type Result = [providerId: string, id: number];

const port = parentPort as MessagePort;
const provider = new Provider(workerData);
const results: Result[] = [];

async function post([id, ...request]: Job): Promise<void> {
  const providerId = await provider.send(request);
  if (results.push([providerId, id]) === 1) setImmediate(() => port.postMessage(results.splice(0)));
}

port.on('message', (jobs: Job[]) => jobs.forEach(post));
port.postMessage([]);
