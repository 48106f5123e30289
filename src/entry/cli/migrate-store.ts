import { transferStore } from '../../store/transfer.js';
import { show } from './output/print.js';

export async function migrateStore(options: { from: string; to: string; json?: boolean }): Promise<void> {
  show(options, await transferStore(options), ({ messages, campaigns }) => [
    `Copied the store (messages: ${messages}, campaigns: ${campaigns}).`,
    'Set `store` to the URL, keep `secretsKey`, and start fairlane.',
    'Never start the old file again: it would send its queue a second time.',
  ]);
}
