import type * as GraphileWorker from 'graphile-worker';
import { PEER_PACKAGES } from '../compare/protocol.js';
import { exposeApplication } from './application.js';

// Tuned by its performance guide: addJobs, a local queue, completions in batches, and no log line for each job.
// It deletes a finished job, so it stores less than fairlane, which keeps the provider's id.

const BATCHING = { localQueue: { size: 1000 }, completeJobBatchDelay: 50, failJobBatchDelay: 50 };

const { Logger, makeWorkerUtils, run }: typeof GraphileWorker = await import(PEER_PACKAGES.graphileWorker.name);

exposeApplication(async (connectionString, tasks, concurrentJobs) => {
  const logger = new Logger(() => () => {});
  const utils = await makeWorkerUtils({ connectionString, logger });
  await utils.migrate();
  await run({
    logger,
    noHandleSignals: true,
    crontab: '',
    taskList: tasks as unknown as GraphileWorker.TaskList,
    preset: { worker: { connectionString, concurrentJobs, maxPoolSize: 24, ...BATCHING } },
  });
  return {
    add: (identifier, payloads) => utils.addJobs(payloads.map((payload) => ({ identifier, payload }))),
    isEmpty: async () =>
      (await utils.withPgClient((pg) => pg.query('SELECT FROM graphile_worker.jobs LIMIT 1'))).rowCount === 0,
  };
});
