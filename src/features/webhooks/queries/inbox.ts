import { sum } from '../../../core/collections.js';
import { causeOf } from '../../../store/commit.js';
import type { RowWrite } from '../../../store/database.js';
import { itemwise, merged, procedure } from '../../../store/procedure.js';
import { inInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { applyWebhooks, IN_ORDER, sizeOf } from './take.js';

// The `webhook_inbox` table: webhooks that have been answered, as they arrived, until they are applied a moment later.

export type InboxRow = [id: number, app: string, body: string];

const INSERT: RowWrite = { kind: 'insert', table: 'webhook_inbox', columns: { id: 'int', app: 'text', body: 'text' } };

const TRAITS = { background: true, owner: () => IN_ORDER };

export const addToInbox = merged(
  async (tx, groups: InboxRow[][]): Promise<undefined[]> => {
    await tx.db.write(INSERT, groups.flat());
    return groups.map(() => undefined);
  },
  { ...TRAITS, size: (rows) => sum(rows, ([, , body]) => sizeOf(body)) },
);

/** Skips those that have been applied already. Returns those that it had to leave in the inbox. */
export const applyInbox = itemwise(
  async (tx, ids: number[]): Promise<number[]> => {
    const rows = await tx.db.tuples<InboxRow>(
      sql`DELETE FROM webhook_inbox WHERE id ${inInts(ids)} RETURNING id, app, body`,
    );
    await applyWebhooks(
      tx,
      rows.sort((a, b) => a[0] - b[0]).map(([, app, body]) => ({ app, body, unread: undefined, isUrgent: false })),
    );
    return [];
  },
  // One call is as much as a commit should take.
  { ...TRAITS, size: () => Infinity, lastResorts: [leave] },
);

async function leave(tx: Transaction, id: number, error: Error): Promise<number> {
  const message = 'a webhook could not be applied, and is kept for the next start';
  tx.announce({ kind: 'log', level: 'error', message, fields: { cause: causeOf(error) } });
  return id;
}

export const idsInInbox = procedure(async ({ db }, { after, limit }: { after: number; limit: number }) => {
  const page = sql`SELECT id FROM webhook_inbox WHERE id > ${after} ORDER BY id LIMIT ${limit}`;
  return (await db.tuples<[number]>(page)).flat();
}, TRAITS);
