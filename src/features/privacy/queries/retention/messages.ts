import { lastChangeMs } from '../../../../core/message.js';
import { removeMessages } from '../../../../store/messages/message-set.js';
import { selectMessages } from '../../../../store/messages/rows.js';
import { idBefore } from '../../../../store/messages/search.js';
import { ROWS_DELETED, step } from './step.js';

/** Rows that stay, such as those of a long campaign, are passed over this many at a time. */
const IDS_SEARCHED = 5000;

/** Loose messages, in order of id, which is the order in which they lie on disk. */
export const messages = step<[fromId: number]>([0], async (tx, [fromId], cutoffMs) => {
  const next = 'SELECT id, created_at FROM messages WHERE id >= ? ORDER BY id LIMIT 1';
  const [first] = await tx.db.tuples<[number, number]>(next, fromId);
  // One message from a clock that ran ahead must not shield all that follow it.
  if (!first || (first[1] >= cutoffMs && first[0] > (await idBefore(tx, cutoffMs)))) return null;

  const endId = first[0] + IDS_SEARCHED;
  const clause = `WHERE id >= ? AND id < ? AND created_at < ? AND state NOT IN ('queued', 'sending')
    AND lane_reason <> 'campaign' ORDER BY id LIMIT ${ROWS_DELETED} FOR UPDATE`;
  const settled = await selectMessages(tx, clause, first[0], endId, cutoffMs);
  await removeMessages(
    tx,
    settled.filter((message) => lastChangeMs(message) < cutoffMs),
  );
  const last = settled[ROWS_DELETED - 1];
  return [last ? last.id + 1 : endId];
});
