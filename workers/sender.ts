import { parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { Courier } from '../src/transport/courier.js';
import type { Task } from '../src/transport/protocol.js';
import { Tickets } from '../src/transport/tickets.js';

const courier = new Courier(new Tickets(workerData), (progress) => parentPort?.postMessage(progress));

export default function carry(task: Task): Promise<void> {
  return courier.carry(task);
}
