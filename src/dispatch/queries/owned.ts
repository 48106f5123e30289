import { FOR_SHARE, inTexts, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';

/** Those of the accounts that this node owns, at the epoch that it knows. They cannot change hands before the commit. */
export async function stillOwned(tx: Transaction, accounts: string[]): Promise<Set<string>> {
  const { owned, node } = tx.session;
  if (!tx.db.shared) return new Set(accounts.filter((account) => owned.has(account)));
  const leases = await tx.db.tuples<[string, number]>(sql`SELECT account, epoch FROM leases
    WHERE account ${inTexts(accounts)} AND node = ${node} ORDER BY account ${FOR_SHARE}`);
  return new Set(leases.filter(([account, epoch]) => owned.get(account) === epoch).map(([account]) => account));
}
