import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { exposeApplication } from './application.js';

// Tuned by its guides to bulks, concurrency and production: addBulk, one worker with a high concurrency, finished
// jobs removed, and an event stream kept short. ioredis also pipelines the commands of one tick into one write.

exposeApplication(async (serverUrl, tasks, concurrency) => {
  const connect = (): Redis => new Redis(serverUrl, { maxRetriesPerRequest: null, enableAutoPipelining: true });
  const queues: Record<string, Queue> = {};
  for (const [name, task] of Object.entries(tasks)) {
    const queue = new Queue(name, { connection: connect(), streams: { events: { maxLen: 10 } } });
    const options = { connection: connect(), concurrency, removeOnComplete: { count: 0 } };
    const worker = new Worker(name, ({ data }) => task(data as never), options);
    await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);
    queues[name] = queue;
  }
  return {
    add: (name, payloads) => (queues[name] as Queue).addBulk(payloads.map((data) => ({ name, data }))),
    isEmpty: async () => (await queues.send?.getJobCountByTypes('waiting', 'active', 'failed')) === 0,
  };
});
