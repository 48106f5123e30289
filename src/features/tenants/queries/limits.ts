import { type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { type PrunedTable, pruneSome, type TablePlace, where } from '../../privacy/queries/retention/tables.js';

/** How far each deletion has come. None of these tables has an index that finds all of a tenant's rows. */
class Places extends Map<string, TablePlace> {}

/**
 * One slice of a tenant's deletion: what it has used of its limits goes. Its opt-outs stay in force,
 * under its retired name. Returns whether nothing is left.
 */
export function retireLimits(tx: Transaction, name: string, retired: string): Promise<boolean> {
  const remove = where(sql`tenant = ${name}`);
  return doSlice(tx, name, [
    ['marketing_sent', { contact: '' }, remove],
    ['tenant_usage', { tenant: '', frees_at: 0 }, remove],
    ['fallbacks', { contact: '' }, remove],
    ['replies', { contact: '' }, remove],
    changeOptOuts(sql`tenant = ${retired}`, sql`tenant = ${name}`),
    changeOptOuts(sql`owner = ${retired}`, sql`owner = ${name}`),
  ]);
}

function changeOptOuts(change: Sql, condition: Sql): PrunedTable {
  return [
    'opt_outs',
    { number: '', hash: '' },
    ({ db }, _rows, _cutoffMs, isInPage) =>
      db.run(sql`UPDATE opt_outs SET ${change} WHERE ${isInPage} AND ${condition}`),
  ];
}

async function doSlice(tx: Transaction, tenant: string, tables: PrunedTable[]): Promise<boolean> {
  const places = tx.session.memory(Places);
  const next = await pruneSome(tx, tables, places.get(tenant) ?? [0], tx.nowMs);
  tx.afterCommit.push(() => (next ? places.set(tenant, next) : places.delete(tenant)));
  return next === null;
}
