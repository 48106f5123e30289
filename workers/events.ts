import { type MessagePort, parentPort } from 'node:worker_threads';
import { Feeds } from '../src/features/events/thread/feeds.js';

const port = parentPort as MessagePort;
const feeds = new Feeds((message) => port.postMessage(message));

port.on('message', (message) => feeds.receive(message));
