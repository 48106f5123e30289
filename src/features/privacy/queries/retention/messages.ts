import { isOpen, lastChangeMs, type Message } from '../../../../core/message.js';
import { MessageSet, removeMessages } from '../../../../store/messages/message-set.js';
import { dropEmptyBlocks, idsCreated } from '../../../../store/messages/search.js';
import { sql } from '../../../../store/sql.js';
import { undeliveredSince } from '../../../events/queries/backlog.js';
import { ROWS_DELETED, step } from './step.js';

/** Rows that stay, such as those of a long campaign, are passed over this many at a time. */
const ROWS_SEARCHED = 5000;

/** Messages outside campaigns, in order of id, which is the order in which they lie on disk. */
export const messages = step<[afterId: number]>([0], async (tx, [afterId], cutoffMs) => {
  const { db } = tx;
  const { before } = await idsCreated(db, 0, cutoffMs);
  const page = sql`SELECT id, created_at, lane_reason FROM messages WHERE id > ${afterId} AND id < ${before}
    ORDER BY id LIMIT ${ROWS_SEARCHED}`;
  const old = sql`SELECT id FROM (${page}) AS page WHERE created_at < ${cutoffMs} AND lane_reason <> 'campaign'
    ORDER BY id LIMIT ${ROWS_DELETED}`;
  const ids = (await db.tuples<[number]>(old)).flat();
  const lastId =
    ids[ROWS_DELETED - 1] ?? (await db.tuples<[number | null]>(sql`SELECT MAX(id) FROM (${page}) AS page`))[0]?.[0];

  const found = await MessageSet.byIds(tx, ids);
  // An event is made from its message when it is delivered.
  const undeliveredMs = await undeliveredSince(tx);
  const isOld = (message: Message): boolean =>
    lastChangeMs(message) < Math.min(cutoffMs, undeliveredMs(found.streamOf(message).tenant));
  await removeMessages(
    tx,
    found.all().filter((message) => !isOpen(message.state) && isOld(message)),
  );
  await dropEmptyBlocks(db, { after: afterId, before: lastId ?? before });
  return lastId ? [lastId] : null;
});
