import { leavesTheDayAtMs, RollingDay } from '../../../core/admission/limits.js';
import type { RowWrite } from '../../../store/database.js';
import { inTexts, raw, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

function usageTable(table: string, owner: string) {
  const add: RowWrite = {
    kind: 'insert',
    table,
    columns: { [owner]: 'text', frees_at: 'int', n: 'int' },
    onConflict: `(${owner}, frees_at) DO UPDATE SET n = ${table}.n + excluded.n`,
  };
  const select = (owners: string[], nowMs: number): Sql =>
    sql`SELECT ${raw(owner)}, CAST(SUM(n) AS BIGINT), MIN(frees_at) FROM ${raw(table)}
      WHERE ${raw(owner)} ${inTexts(owners)} AND frees_at > ${nowMs} AND n > 0 GROUP BY ${raw(owner)}`;
  return { add, select };
}

type UsageTable = ReturnType<typeof usageTable>;

/** The people whom each account has reached. */
export const ACCOUNT_USAGE = usageTable('daily_usage', 'account');
/** The bulk messages of each tenant that has a quota. */
export const TENANT_USAGE = usageTable('tenant_usage', 'tenant');

export async function loadUsage(tx: Transaction, table: UsageTable, names: string[]): Promise<RollingDay> {
  const owners = [...new Set(names)].sort();
  const freesAtMs = leavesTheDayAtMs(tx.nowMs);
  // Locks each owner's current row, so that two nodes cannot both take the last place.
  await tx.db.write(table.add, tx.db.shared ? owners.map((owner) => [owner, freesAtMs, 0]) : []);
  return new RollingDay(await tx.db.tuples(table.select(owners, tx.nowMs)), freesAtMs);
}

export function saveUsage(tx: Transaction, table: UsageTable, day: RollingDay): Promise<void> {
  return tx.db.write(table.add, day.changes());
}
