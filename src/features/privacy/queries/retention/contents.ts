import { HOUR_MS } from '../../../../core/time.js';
import { dropUnusedContents } from '../../../../store/messages/staged.js';
import { sql } from '../../../../store/sql.js';
import { step } from './step.js';

const ROWS_SEARCHED = 100;
/** A batch that has not been stored by then never will be. */
const STORING_MS = HOUR_MS;

/** What a batch had written ahead when a crash or an outage cut it short. */
export const contents = step<[afterId: number]>([0], async ({ db, nowMs }, [afterId]) => {
  const page = await db.tuples<[id: number, atMs: number]>(
    sql`SELECT id, at FROM staged_contents WHERE id > ${afterId} ORDER BY id LIMIT ${ROWS_SEARCHED}`,
  );
  const old = page.flatMap(([id, atMs]) => (atMs < nowMs - STORING_MS ? id : []));
  if (old.length > 0) await dropUnusedContents(db, old);
  const last = page[ROWS_SEARCHED - 1];
  return last ? [last[0]] : null;
});
