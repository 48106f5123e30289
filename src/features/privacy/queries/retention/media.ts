import { DAY_MS } from '../../../../core/time.js';
import { sql } from '../../../../store/sql.js';
import { discard } from '../../../media/queries/chunks.js';
import { step } from './step.js';

const FILES_SEARCHED = 200;
/** A file that has not arrived whole by then never will. */
const RECEIVING_MS = DAY_MS;

/** A campaign names the file itself, or takes an id from a column, which may be that of any of its tenant's files. */
const IS_IN_A_CAMPAIGN = sql`EXISTS (SELECT 1 FROM campaigns WHERE campaigns.tenant = media.tenant
  AND state <> 'cancelled' AND (body LIKE '%' || media.id || '%' OR body LIKE '%"id":"{{%'))`;

/** Queuing a message sets its files' `used_at` to its deadline, so no queue has to be searched here. */
export const media = step<[fromId: string]>([''], async (tx, [fromId], cutoffMs) => {
  const page = sql`SELECT id, size, used_at FROM media WHERE id >= ${fromId} ORDER BY id LIMIT ${FILES_SEARCHED + 1}`;
  const files = await tx.db.tuples<[string, number | null, number]>(page);
  for (const [id, size, usedAtMs] of files.slice(0, FILES_SEARCHED)) {
    if (usedAtMs >= (size === null ? tx.nowMs - RECEIVING_MS : cutoffMs)) continue;
    // From here on it counts as half received, so no new message can name it.
    const withdraw = sql`UPDATE media SET size = NULL, used_at = 0
      WHERE id = ${id} AND used_at = ${usedAtMs} AND (size IS NULL OR NOT ${IS_IN_A_CAMPAIGN})`;
    if (!(await tx.db.run(withdraw))) continue;
    await discard.run(tx, [id]);
    return [id];
  }
  const next = files[FILES_SEARCHED];
  return next ? [next[0]] : null;
});
