import { type Campaign, LEFT_OUT_REASONS, type LeftOutReason } from '../../../core/campaign.js';
import type { RowWrite } from '../../../store/database.js';
import { inTexts, NOTHING, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { lastAddedIdOf } from './rows.js';

// The rows of a file that add nobody. They take their ids from the same sequence as its messages, which orders them.

export interface LeftOutDetails {
  to: string;
  column: string;
  message: string;
  values: string[];
}

export interface StoredLeftOut extends LeftOutDetails {
  id: number;
  row: number;
  reason: LeftOutReason;
}

export const ADD_LEFT_OUT: RowWrite = {
  kind: 'insert',
  table: 'campaign_left_out',
  columns: { campaign: 'int', reason: 'text', id: 'int', file_row: 'int', contact: 'text', details: 'text' },
};

const ERASED = JSON.stringify({ to: '', column: '', message: 'Erased.', values: [] } satisfies LeftOutDetails);
const DELETED_AT_ONCE = 1000;
const ERASED_AT_ONCE = 500;

/** Up to `limit` for each reason, in order of id. */
export async function leftOutOf(
  tx: Transaction,
  campaign: Campaign,
  afterId: number,
  limit: number,
): Promise<StoredLeftOut[]> {
  const found: StoredLeftOut[] = [];
  for (const reason of LEFT_OUT_REASONS) {
    const page = sql`SELECT id, file_row, details FROM campaign_left_out
      WHERE campaign = ${campaign.id} AND reason = ${reason} AND id > ${afterId} AND id <= ${lastAddedIdOf(campaign)}
      ORDER BY id LIMIT ${limit}`;
    for (const [id, row, details] of await tx.db.tuples<[number, number, string]>(page))
      found.push({ id, row, reason, ...JSON.parse(details) });
  }
  return found.sort((a, b) => a.id - b.id);
}

/** Deletes some of those after this id, and says whether it found any. */
export async function deleteLeftOut(tx: Transaction, campaign: number, afterId: number): Promise<boolean> {
  for (const reason of LEFT_OUT_REASONS) {
    const own = sql`campaign = ${campaign} AND reason = ${reason}`;
    const some = sql`SELECT id FROM campaign_left_out WHERE ${own} AND id > ${afterId} LIMIT ${DELETED_AT_ONCE}`;
    if (await tx.db.run(sql`DELETE FROM campaign_left_out WHERE ${own} AND id IN (${some})`)) return true;
  }
  return false;
}

/** Blanks some of a person's left-out rows: those of one tenant, or of all. Says whether to call again. */
export async function eraseLeftOut(tx: Transaction, aliases: string[], tenant: string | undefined): Promise<boolean> {
  const ofTenant =
    tenant === undefined ? NOTHING : sql`AND (SELECT tenant FROM campaigns WHERE id = campaign) = ${tenant}`;
  const some = sql`SELECT campaign, reason, id FROM campaign_left_out
    WHERE contact ${inTexts(aliases)} ${ofTenant} LIMIT ${ERASED_AT_ONCE}`;
  const erase = sql`UPDATE campaign_left_out SET contact = NULL, details = ${ERASED} WHERE (campaign, reason, id) IN (${some})`;
  return (await tx.db.run(erase)) === ERASED_AT_ONCE;
}
