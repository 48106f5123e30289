import { causeOf } from '../../../store/commit.js';
import { itemwise } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { applyWebhooks, IN_ORDER } from './take.js';

export type InboxEntry = [app: string, body: string];

/** For webhooks that have been answered already. Returns those that it could not apply. */
export const applyInbox = itemwise(
  async (tx, entries: InboxEntry[]): Promise<InboxEntry[]> => {
    await applyWebhooks(
      tx,
      entries.map(([app, body]) => ({ app, body, unread: undefined, isUrgent: false })),
    );
    return [];
  },
  // One call is as much as a commit should take.
  { background: true, owner: () => IN_ORDER, size: () => Infinity, lastResorts: [leave] },
);

async function leave(tx: Transaction, entry: InboxEntry, error: Error): Promise<InboxEntry> {
  const message = 'a webhook could not be applied, and is kept for the next start';
  tx.announce({ kind: 'log', level: 'error', message, fields: { cause: causeOf(error) } });
  return entry;
}
