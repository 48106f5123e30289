import { parentPort, workerData } from 'node:worker_threads';
import { readConfigFile } from '../src/config/file.js';
import { FairlaneError } from '../src/core/refusal.js';

try {
  parentPort?.postMessage({ config: await readConfigFile(workerData as string) });
} catch (error) {
  if (!(error instanceof FairlaneError)) throw error;
  parentPort?.postMessage({ refusal: error.toJSON() });
}
