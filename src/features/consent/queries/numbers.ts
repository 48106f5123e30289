import { randomUUID } from 'node:crypto';
import { type ListUser, listsFor, type OptOutList } from '../../../core/opt-out-lists.js';
import type { RowWrite } from '../../../store/database.js';
import { inTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

// The `opt_out_lists` table: which list each number's opt-outs are in. `opt_outs.number` names the list.
// An id whose list has passed to another keeps its row, for nodes that have not heard of the change.

const SAVE: RowWrite = {
  kind: 'insert',
  table: 'opt_out_lists',
  columns: { phone_number_id: 'text', name: 'text', list: 'text', is_latest: 'int' },
  onConflict: '(phone_number_id) DO UPDATE SET name = excluded.name, list = excluded.list, is_latest = 1',
};

/** Empty for a number that the settings no longer have. */
export const phoneNumberIdOf = ({ settings }: Transaction, number: string): string =>
  settings.numbers.get(number)?.phoneNumberId ?? '';

/** As a part of a statement, so it takes no round trip. */
export const listOf = (tx: Transaction, number: string): Sql =>
  sql`COALESCE((SELECT list FROM opt_out_lists WHERE phone_number_id = ${phoneNumberIdOf(tx, number)}), ${number})`;

export async function readListOf(tx: Transaction, number: string): Promise<string> {
  return (await tx.db.tuples<[string]>(sql`SELECT ${listOf(tx, number)}`))[0]?.[0] as string;
}

export interface PlannedList extends OptOutList {
  /** Of the number that has had it until now. */
  formerName: string;
  isChange: boolean;
}

/** The caller must hold the directory's lock until it has saved them. */
export async function planLists({ db }: Transaction, numbers: ListUser[]): Promise<PlannedList[]> {
  const names = inTexts(numbers.map(({ name }) => name));
  const ids = inTexts(numbers.map(({ phoneNumberId }) => phoneNumberId));
  const known = await db.all<OptOutList>(sql`SELECT list, name, phone_number_id AS "phoneNumberId" FROM opt_out_lists
    WHERE (phone_number_id ${ids} OR name ${names} OR list ${names}) AND is_latest = 1`);
  const byList = new Map(known.map((each) => [each.list, each]));
  return listsFor(numbers, known, randomUUID).map((next) => {
    const last = byList.get(next.list);
    const isChange = last?.name !== next.name || last.phoneNumberId !== next.phoneNumberId;
    return { ...next, formerName: last?.name ?? next.name, isChange };
  });
}

export async function saveLists({ db }: Transaction, planned: PlannedList[]): Promise<void> {
  const changes = planned.filter(({ isChange }) => isChange);
  if (changes.length === 0) return;
  await db.run(sql`UPDATE opt_out_lists SET name = '' WHERE name ${inTexts(changes.map(({ name }) => name))}`);
  await db.run(sql`UPDATE opt_out_lists SET is_latest = 0 WHERE list ${inTexts(changes.map(({ list }) => list))}`);
  await db.write(
    SAVE,
    changes.map(({ phoneNumberId, name, list }) => [phoneNumberId, name, list, 1]),
  );
}
