import { once } from 'node:events';
import { pino } from 'pino';
import { readConfigFile } from '../config/file.js';
import { start } from '../start.js';

/** Runs until SIGTERM or SIGINT, and then drains. A second one ends it at once. */
export async function serve({ config: file }: { config: string }): Promise<void> {
  const readConfig = () => readConfigFile(file);
  const config = await readConfig();
  const logger = pino({ level: config.logLevel ?? 'info' });
  const signals = new AbortController();
  const asked = Promise.race(['SIGTERM', 'SIGINT'].map((name) => once(process, name, { signal: signals.signal })));
  const sender = await start(config, { logger, readConfig });
  process.on('SIGHUP', () => {
    sender
      .reload()
      .catch((error: Error) =>
        logger.error({ cause: error.message }, 'the reload was refused, and the old settings run on'),
      );
  });
  logger.info({ url: sender.url }, 'ready');

  await asked;
  signals.abort();
  logger.info('draining');
  await sender.stop();
  logger.info('stopped');
}
