import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { type PrunedTable, pruneSome, type TablePlace, where } from '../../privacy/queries/retention/tables.js';

/** How far each deletion has come. None of these tables has an index that finds all of a tenant's rows. */
class Places extends Map<string, TablePlace> {}

/**
 * One slice of a tenant's deletion: what it has used of its limits goes. Its opt-outs stay in force, under its retired
 * name. Returns whether nothing is left.
 */
export async function retireLimits(tx: Transaction, name: string, retired: string): Promise<boolean> {
  const remove = where(sql`tenant = ${name}`);
  const tables: PrunedTable[] = [
    ['marketing_sent', { contact: '' }, remove],
    ['tenant_usage', { tenant: '', frees_at: 0 }, remove],
    ['fallbacks', { contact: '' }, remove],
    ['replies', { contact: '' }, remove],
    renameInOptOuts(name, retired),
  ];
  const places = tx.session.memory(Places);
  const next = await pruneSome(tx, tables, places.get(name) ?? [0], tx.nowMs);
  tx.afterCommit.push(() => (next ? places.set(name, next) : places.delete(name)));
  return next === null;
}

function renameInOptOuts(name: string, retired: string): PrunedTable {
  return [
    'opt_outs',
    { number: '', hash: '' },
    ({ db }, _rows, _cutoffMs, isInPage) =>
      db.run(sql`UPDATE opt_outs
        SET tenant = CASE WHEN tenant = ${name} THEN ${retired} ELSE tenant END,
          owner = CASE WHEN owner = ${name} THEN ${retired} ELSE owner END
        WHERE ${isInPage} AND ${name} IN (tenant, owner)`),
  ];
}
