import { randomUUID } from 'node:crypto';
import { changesOfLists, type ListUser, type OptOutList } from '../../../core/opt-out-lists.js';
import type { RowWrite } from '../../../store/database.js';
import { inTexts, listOfTexts, raw, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

// The `opt_out_lists` table: which list each number's opt-outs are in. `opt_outs.number` names the list.
// An id whose list has passed to another keeps its row, for its return and for nodes that lag behind.

const SAVE: RowWrite = {
  kind: 'insert',
  table: 'opt_out_lists',
  columns: { phone_number_id: 'text', name: 'text', list: 'text', owner: 'text' },
  onConflict: '(phone_number_id) DO UPDATE SET name = excluded.name, list = excluded.list, owner = excluded.owner',
};

/** `overrides` again, for a race between nodes and for a copy. */
export const KEEP_LATEST = `(number, hash, source, tenant) DO UPDATE
  SET contact = excluded.contact, active = excluded.active, at = excluded.at, owner = excluded.owner
  WHERE excluded.at + excluded.active > opt_outs.at`;

/** Empty for a number that the settings no longer have. */
export const ownerOf = ({ settings }: Transaction, number: string): string =>
  settings.numbers.get(number)?.tenants[0] ?? '';

/** Empty for a number that the settings no longer have. */
export const phoneNumberIdOf = ({ settings }: Transaction, number: string): string =>
  settings.numbers.get(number)?.phoneNumberId ?? '';

/** As a part of a statement, so it takes no round trip. */
export const listOf = (tx: Transaction, number: string): Sql =>
  sql`COALESCE((SELECT list FROM opt_out_lists WHERE phone_number_id = ${phoneNumberIdOf(tx, number)}), ${number})`;

export async function readListOf(tx: Transaction, number: string): Promise<string> {
  return (await tx.db.tuples<[string]>(sql`SELECT ${listOf(tx, number)}`))[0]?.[0] as string;
}

/** The caller holds the directory's lock. `keptByOthers` says which of some further ids belong to other numbers. */
export async function giveLists(
  { db }: Transaction,
  numbers: ListUser[],
  keptByOthers: (ids: string[]) => Promise<string[]>,
): Promise<void> {
  const names = inTexts(numbers.map(({ name }) => name));
  const ownIds = new Set(numbers.map(({ phoneNumberId }) => phoneNumberId));
  const ids = inTexts([...ownIds]);
  const known = await db.all<OptOutList>(sql`SELECT list, name, owner, phone_number_id AS "phoneNumberId"
    FROM opt_out_lists
    WHERE list ${names} OR list IN (SELECT list FROM opt_out_lists WHERE phone_number_id ${ids} OR name ${names})`);
  const furtherIds = known.map(({ phoneNumberId }) => phoneNumberId).filter((id) => !ownIds.has(id));
  const changes = changesOfLists(numbers, await keptByOthers(furtherIds), known, randomUUID);
  if (changes.length === 0) return;
  await db.run(sql`UPDATE opt_out_lists SET name = '' WHERE name ${inTexts(changes.map(({ name }) => name))}`);
  await db.write(
    SAVE,
    changes.map(({ phoneNumberId, name, list, owner }) => [phoneNumberId, name, list, owner]),
  );
  for (const { list, copyFrom } of changes) for (const other of copyFrom) await db.run(copyOptOuts(other, list));
}

/** Only adds: a START that was written to one number does not undo a STOP to another. */
const copyOptOuts = (from: string, to: string): Sql => sql`INSERT INTO opt_outs
  SELECT ${to}, hash, source, tenant, contact, active, at, owner FROM opt_outs WHERE number = ${from} AND active = 1
  ON CONFLICT ${raw(KEEP_LATEST)} AND opt_outs.active = 0`;

export const hasLists = async ({ db }: Transaction): Promise<boolean> =>
  (await db.tuples(sql`SELECT 1 FROM opt_out_lists LIMIT 1`)).length > 0;

/** Format 1 stored no owner, so its opt-outs get those of the first start after it. `owners` is by number. */
export async function fillInOwners({ db }: Transaction, owners: Map<string, string>): Promise<void> {
  const lists = await db.tuples<[string]>(sql`SELECT value FROM ${listOfTexts([...owners.keys()])}
    WHERE (SELECT 1 FROM opt_outs WHERE number = value LIMIT 1) IS NOT NULL`);
  for (const [list] of lists)
    await db.run(sql`UPDATE opt_outs SET owner = ${owners.get(list) as string} WHERE number = ${list}`);
}
