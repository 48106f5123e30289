import { workQueue } from '../harness/time.js';
import { exposeApplication } from './application.js';

// The same requests, with the jobs only in memory.

exposeApplication(async (_, tasks, inFlight) => {
  const queues = new Map(Object.entries(tasks).map(([name, task]) => [name, workQueue(inFlight, task)]));
  return {
    async add(name, payloads) {
      for (const payload of payloads) queues.get(name)?.(payload as never);
      await new Promise(setImmediate);
    },
    isEmpty: async () => true,
  };
});
