import { parentPort } from 'node:worker_threads';
import { workerData } from 'piscina';
import { Courier } from '../src/sending/courier.js';
import type { Task } from '../src/sending/protocol.js';
import { Tickets } from '../src/sending/tickets.js';

const courier = new Courier(new Tickets(workerData), (progress) => parentPort?.postMessage(progress));

export default function carry(task: Task): Promise<void> {
  return courier.carry(task);
}
