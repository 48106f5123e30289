import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startEmbedded } from './fairlane.js';
import { startCounter } from './providers.js';
import type { Scope } from './scope.js';

export const STORE_NUMBERS = 20;
/** At full scale, and with `--quick`. */
export const LARGEST_STORE = [5_000_000, 20_000] as const;

/** A store in `folder` with that many messages queued. It is filled through the API, unless it is there already. */
export async function storeWith(scope: Scope, folder: string, queued: number): Promise<string> {
  const [filling, filled] = [join(folder, 'filling'), join(folder, String(queued))];
  if (!existsSync(filled)) {
    console.log(`  Filling a store with ${queued.toLocaleString('en')} messages…`);
    rmSync(filling, { recursive: true, force: true });
    mkdirSync(filling, { recursive: true });
    await scope.within(async (scope) => {
      const [provider, store] = [await startCounter(scope), join(filling, 'fairlane.db')];
      const fairlane = await startEmbedded(scope, { provider, store, numbers: STORE_NUMBERS, rate: 1 });
      await fairlane.run('batches', { count: queued, numbers: STORE_NUMBERS });
      await fairlane.stop();
    });
    renameSync(filling, filled);
  }
  return join(filled, 'fairlane.db');
}
