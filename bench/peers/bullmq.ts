import { Queue, Worker } from 'bullmq';
import type { SendRequest } from 'fairlane';
import { Redis } from 'ioredis';
import { IN_FLIGHT, type PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { Work } from './work.js';

// Tuned by its guides to bulks, concurrency and production: addBulk, one worker with a high concurrency, finished
// jobs removed, and an event stream kept short. ioredis also pipelines the commands of one tick into one write.

let work: Work;
let queue: Queue<SendRequest>;

expose<PeerProgram>({
  async start({ serverUrl, baseUrl }) {
    const connect = (): Redis => new Redis(serverUrl, { maxRetriesPerRequest: null, enableAutoPipelining: true });
    work = new Work(baseUrl);
    queue = new Queue('sends', { connection: connect(), streams: { events: { maxLen: 10 } } });
    const worker = new Worker<SendRequest>('sends', ({ data }) => work.post(data), {
      connection: connect(),
      concurrency: IN_FLIGHT,
      removeOnComplete: { count: 0 },
    });
    await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);
  },
  sendAll: (load) =>
    work.sendAll(
      load,
      (batch) => queue.addBulk(batch.map((data) => ({ name: 'send', data }))),
      async () => (await queue.getJobCountByTypes('waiting', 'active', 'failed')) === 0,
    ),
});
