import type { SendRequest } from 'fairlane';
import { Logger, makeWorkerUtils, run, type WorkerUtils } from 'graphile-worker';
import { IN_FLIGHT, type PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { Work } from './work.js';

// Tuned by its performance guide: addJobs, a local queue, completions in batches, and no log line for each job.
// It deletes a finished job, so it stores less than fairlane, which keeps the provider's id.

let work: Work;
let utils: WorkerUtils;

expose<PeerProgram>({
  async start({ serverUrl: connectionString, baseUrl }) {
    const logger = new Logger(() => () => {});
    work = new Work(baseUrl);
    utils = await makeWorkerUtils({ connectionString, logger });
    await utils.migrate();
    const batching = { localQueue: { size: 1000 }, completeJobBatchDelay: 50, failJobBatchDelay: 50 };
    await run({
      logger,
      noHandleSignals: true,
      crontab: '',
      taskList: { send: async (payload) => void (await work.post(payload as SendRequest)) },
      preset: { worker: { connectionString, concurrentJobs: IN_FLIGHT, maxPoolSize: 24, ...batching } },
    });
  },
  sendAll: (load) =>
    work.sendAll(
      load,
      (batch) => utils.addJobs(batch.map((payload) => ({ identifier: 'send', payload }))),
      async () =>
        (await utils.withPgClient((pg) => pg.query('SELECT FROM graphile_worker.jobs LIMIT 1'))).rowCount === 0,
    ),
});
