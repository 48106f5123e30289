import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import PQueue from 'p-queue';
import { readConfigFile } from '../../config/file.js';
import { FairlaneError } from '../../core/refusal.js';
import { standardLogger } from '../../runtime/logger.js';
import { THREAD_OPTIONS, workerFile } from '../../transport/worker-file.js';
import { start } from '../embedded/start.js';
import { askedToEnd } from './signals.js';

/** Runs until SIGTERM or SIGINT, and then drains. */
export async function serve({ config: file }: { config: string }): Promise<void> {
  const config = await readConfigFile(file);
  const logger = standardLogger(config.logLevel ?? 'info');
  // One at a time, so that a slow read of an older file cannot overtake a newer one.
  const reads = new PQueue({ concurrency: 1 });
  const ended = askedToEnd();
  const starting = start(config, { logger, readConfig: () => reads.add(() => readInThread(file)) });
  const reload = (): void => {
    starting
      .then((sender) => sender.reload())
      .catch(({ message }: Error) =>
        logger.error({ cause: message }, 'the reload was refused, and the old settings run on'),
      );
  };
  process.on('SIGHUP', reload);
  const sender = await starting;
  logger.info({ url: sender.url }, 'ready');

  await ended;
  // Without a listener, a SIGHUP would cut the drain short.
  process.on('SIGHUP', () => {}).off('SIGHUP', reload);
  logger.info('draining');
  await sender.stop();
  logger.info('stopped');
}

/** Parsing a file of thousands of tenants takes long enough to hold up replies. */
async function readInThread(file: string): Promise<unknown> {
  const thread = new Worker(workerFile('config'), { ...THREAD_OPTIONS, workerData: file });
  const [{ config, refusal }] = await once(thread, 'message');
  if (refusal) throw FairlaneError.from(refusal);
  return config;
}
