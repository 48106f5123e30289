import type { NumberSettings } from '../../../core/settings.js';
import type { RowWrite } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { SAVE_OPT_OUT, type StoredOptOut } from './opt-outs.js';

// Opt-outs are kept by a number's name. `number_names` has each phone number id's last name, so they can follow it.

const COPIED_AT_ONCE = 500;

const SAVE_NAME: RowWrite = {
  kind: 'insert',
  table: 'number_names',
  columns: { phone_number_id: 'text', name: 'text', owner: 'text' },
  onConflict: '(phone_number_id) DO UPDATE SET name = excluded.name, owner = excluded.owner',
};

type NameRow = [phoneNumberId: string, name: string, owner: string];

export interface Rename {
  from: string;
  to: NameRow;
  /** The last opt-out that has been copied. */
  after: Pick<StoredOptOut, 'hash' | 'source' | 'tenant'> | undefined;
}

const rowOf = ({ phoneNumberId, name, tenants }: NumberSettings): NameRow => [phoneNumberId, name, tenants[0] ?? ''];

/** Records the names of these numbers, except those that had another: it returns them. */
export const noteNames = procedure(async ({ db, settings }, names: string[]): Promise<Rename[]> => {
  const rows = names.flatMap((name) => settings.numbers.get(name) ?? []).map(rowOf);
  const stored = await db.tuples<NameRow>(
    sql`SELECT phone_number_id, name, owner FROM number_names WHERE phone_number_id ${inTexts(rows.map(([id]) => id))}`,
  );
  const storedById = new Map(stored.map((row) => [row[0], row]));
  const [renames, changed]: [Rename[], NameRow[]] = [[], []];
  for (const row of rows) {
    const [id, name, owner] = row;
    const [, from = name, lastOwner] = storedById.get(id) ?? [];
    if (from !== name) renames.push({ from, to: row, after: undefined });
    else if (lastOwner !== owner) changed.push(row);
  }
  await db.write(SAVE_NAME, changed);
  return renames;
});

/** One slice. Returns what is left to do. They are not moved, since another number or node may still use the old name. */
export const copyOptOuts = procedure(
  async ({ db }, rename: Rename): Promise<Rename | undefined> => {
    const { from, to, after } = rename;
    const [, name, owner] = to;
    const [rows, strangers] = await Promise.all([
      db.all<StoredOptOut>(sql`SELECT hash, source, tenant, contact, active, at FROM opt_outs WHERE number = ${from}
        AND (hash, source, tenant) > (${after?.hash ?? ''}, ${after?.source ?? ''}, ${after?.tenant ?? ''})
        ORDER BY hash, source, tenant LIMIT ${COPIED_AT_ONCE}`),
      db.tuples(sql`SELECT 1 FROM number_names WHERE name = ${from} AND owner <> ${owner} LIMIT 1`),
    ]);
    // One business is not shown whose another's opt-outs are.
    const contactIn = (row: StoredOptOut): string | null => (strangers.length > 0 ? null : row.contact);
    await db.write(
      SAVE_OPT_OUT,
      rows.map((row) => [name, row.hash, row.source, row.tenant, contactIn(row), row.active, row.at]),
    );
    if (rows.length === COPIED_AT_ONCE) return { from, to, after: rows.at(-1) };
    // Last, so that a copy that was cut short begins again.
    await db.write(SAVE_NAME, [to]);
    return undefined;
  },
  { background: true },
);

export async function retireOwner({ db }: Transaction, tenant: string, retired: string): Promise<void> {
  await db.run(sql`UPDATE number_names SET owner = ${retired} WHERE owner = ${tenant}`);
}
