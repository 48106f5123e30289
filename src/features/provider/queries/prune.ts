import { DAY_MS } from '../../../core/time.js';
import { procedure } from '../../../store/procedure.js';
import { sql } from '../../../store/sql.js';

/** A number that any node still has is saved at least once a day, whether or not the provider answers. */
const KEEP_MS = 7 * DAY_MS;
const NUMBERS_AT_ONCE = 200;

/** Forgets the numbers that have been removed, and then their templates. Returns whether there is more to do. */
export const prune = procedure(
  async (tx): Promise<boolean> => {
    const old = await tx.db.tuples<[string]>(
      sql`SELECT phone_number_id FROM known_numbers WHERE saved_at < ${tx.nowMs - KEEP_MS} LIMIT ${NUMBERS_AT_ONCE}`,
    );
    await tx.db.write({ kind: 'delete', table: 'known_numbers', columns: { phone_number_id: 'text' } }, old);
    const [unused] = await tx.db.tuples<[string]>(sql`
      SELECT id FROM wabas
      WHERE listed_at < ${tx.nowMs - KEEP_MS} AND NOT EXISTS (SELECT 1 FROM known_numbers WHERE waba = wabas.id) LIMIT 1`);
    if (!unused) return old.length > 0;
    await tx.db.run(sql`DELETE FROM templates WHERE waba = ${unused[0]}`);
    await tx.db.run(sql`DELETE FROM wabas WHERE id = ${unused[0]}`);
    return true;
  },
  { background: true },
);
