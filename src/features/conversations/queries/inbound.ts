import { changed, type Message } from '../../../core/message.js';
import { wake } from '../../../core/transitions.js';
import { freeFormIds, freeFormStreams } from '../../../store/messages/free-form.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { digest } from '../../consent/queries/opt-outs.js';
import type { InboundResult } from '../schemas.js';
import { learnAliases } from './people.js';
import { type Conversation, Windows } from './windows.js';

/** The oldest this many of each tenant are looked at, which is more than a reply budget covers. */
const RECLASSIFIED_AT_MOST = 200;

export interface Inbound {
  number: string;
  aliases: string[];
  /** When the customer wrote, if the caller knows. */
  atMs: number | undefined;
  providerId: string | undefined;
}

/** The provider repeats webhooks, and a host may report what a webhook brings too. */
export async function isRepeat(tx: Transaction, { number, aliases, atMs, providerId }: Inbound): Promise<boolean> {
  if (providerId === undefined && atMs === undefined) return false;
  const hash = digest(tx, `${number} ${providerId ?? `${aliases[0]} ${atMs}`}`);
  return !(await tx.db.run(sql`INSERT INTO inbound_seen VALUES (${hash}, ${tx.nowMs}) ON CONFLICT DO NOTHING`));
}

/** A customer wrote: the window opens, and what was queued for them in the belief that it was closed becomes a reply. */
export async function takeInbound(tx: Transaction, inbound: Inbound): Promise<InboundResult> {
  if (await isRepeat(tx, inbound)) return { duplicate: true, reclassified: 0 };
  const { number, aliases, atMs } = inbound;
  tx.announce({ kind: 'inbound', number });
  await learnAliases(tx, [{ account: tx.session.accountOf(number), aliases }]);
  const conversation = { number, contact: aliases[0] as string };
  await (await Windows.load(tx, [conversation])).open(conversation, Math.min(atMs ?? Infinity, tx.nowMs));
  return { duplicate: false, reclassified: await reclassify(tx, conversation) };
}

async function reclassify(tx: Transaction, conversation: Conversation): Promise<number> {
  const windows = await Windows.load(tx, [conversation]);
  const ids: number[] = [];
  for (const alias of windows.aliasesIn(conversation)) {
    const streams = await freeFormStreams(tx.db, alias);
    await tx.session.streams.load(tx.db, streams);
    for (const { id, number, lane } of streams.map((each) => tx.session.streams.get(each))) {
      if (number === conversation.number && lane === 'bulk')
        ids.push(...(await freeFormIds(tx.db, alias, id, RECLASSIFIED_AT_MOST)));
    }
  }
  const messages = await MessageSet.byIds(tx, ids);
  let count = 0;
  for (const message of messages.all()) {
    const from = messages.streamOf(message);
    const dueAtMs = Math.max(tx.nowMs, message.sendAtMs);
    if (message.state !== 'queued' || message.laneReason === 'reply') continue;
    if (!windows.isOpen(conversation, dueAtMs) || !windows.hasReplyBudget(conversation, from.tenant)) continue;
    const stream = await tx.session.streams.ensure(tx.db, { ...from, lane: 'interactive' });
    const expiresAtMs = message.details.ownDeadline
      ? message.expiresAtMs
      : dueAtMs + tx.settings.lanes.interactive.ttlMs;
    // Its place in the old lane's queue, and a backoff on that lane's slow schedule, no longer apply.
    const moved: Message = message.reason === 'scheduled' ? message : wake(message, tx.nowMs);
    messages.put(changed(moved, { stream: stream.id, laneReason: 'reply', expiresAtMs }));
    windows.countReply(conversation, from.tenant);
    count += 1;
  }
  await messages.save();
  await windows.saveReplies();
  return count;
}
