import { parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import type { Task } from '../src/transport/protocol.js';
import { RequestRunner } from '../src/transport/request-runner.js';
import { Tickets } from '../src/transport/tickets.js';

const runner = new RequestRunner(new Tickets(workerData), (progress) => parentPort?.postMessage(progress));

export default function run(task: Task): Promise<void> | undefined {
  return runner.run(task);
}
