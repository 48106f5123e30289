import type { CauseChange, Span } from '../../core/explain.js';
import { lastChangeMs } from '../../core/message.js';
import { downtimesIn } from '../../dispatch/queries/downtimes.js';
import { campaignsOf } from '../../features/campaigns/queries/records.js';
import { findMessage, type MessageRef } from '../../features/messages/queries/single.js';
import { contentView, messageView } from '../../features/messages/queries/view.js';
import { LISTING, procedure } from '../../store/procedure.js';
import { sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';
import type { Evidence } from '../explanation.js';

const MAX_CHANGES = 2000;

/** All that is on record about one message. */
export const evidence = procedure(async (tx, ref: MessageRef): Promise<Evidence> => {
  const { nowMs, session } = tx;
  const message = await findMessage(tx, ref);
  const stream = session.streams.get(message.stream);
  const campaign = (await campaignsOf(tx, [stream])).get(stream.campaign);
  const life: Span = [message.createdAtMs, message.state === 'queued' ? nowMs : lastChangeMs(message)];
  const changes = await changesIn(tx, stream.id, life);
  const account = session.accountOf(stream.number);
  const [firstMs = life[0]] = changes[0] ?? [];
  // One before the message's time matters too, since it ended the cause that was on record.
  const restarts = firstMs < life[0] ? (await downtimesIn(tx, account, [firstMs, life[0]])).slice(0, 1) : [];
  return {
    message,
    campaign,
    changes,
    downtimes: [...restarts, ...(await downtimesIn(tx, account, life))],
    view: messageView(message, stream, nowMs, campaign),
    content: contentView(message, campaign),
    nowMs,
  };
}, LISTING);

async function changesIn({ db }: Transaction, stream: number, [fromMs, untilMs]: Span): Promise<CauseChange[]> {
  const select = sql`SELECT at, reason FROM causes WHERE stream = ${stream}`;
  const before = await db.tuples<CauseChange>(sql`${select} AND at <= ${fromMs} ORDER BY at DESC LIMIT 1`);
  const during = await db.tuples<CauseChange>(
    sql`${select} AND at > ${fromMs} AND at < ${untilMs} ORDER BY at LIMIT ${MAX_CHANGES + 1}`,
  );
  // What came after these is not known here, so it must not be put down to the last of them.
  return [...before, ...during.map(([atMs, reason], index): CauseChange => [atMs, index < MAX_CHANGES ? reason : ''])];
}
