import { raiseLane } from '../../../core/transitions.js';
import { queuedFreeForm } from '../../../store/messages/free-form.js';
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
  const [account, contact] = [tx.session.accountOf(number), aliases[0] as string];
  const names = (await learnAliases(tx, [{ account, aliases }])).namesOf(account, contact);
  const conversation = { number, contact };
  const [windows, queued] = await Promise.all([
    Windows.load(tx, [conversation]),
    queuedFreeForm(tx, names, (stream) => stream.number === number && stream.lane === 'bulk', RECLASSIFIED_AT_MOST),
  ]);
  await windows.open(conversation, Math.min(atMs ?? Infinity, tx.nowMs));
  return { duplicate: false, reclassified: await reclassify(tx, conversation, windows, queued) };
}

async function reclassify(
  tx: Transaction,
  conversation: Conversation,
  windows: Windows,
  ids: number[],
): Promise<number> {
  if (ids.length === 0) return 0;
  const messages = await MessageSet.byIds(tx, ids);
  let count = 0;
  for (const message of messages.all()) {
    const from = messages.streamOf(message);
    const dueAtMs = Math.max(tx.nowMs, message.sendAtMs);
    if (message.state !== 'queued' || message.laneReason === 'reply') continue;
    if (!windows.isOpen(conversation, dueAtMs) || !windows.hasReplyBudget(conversation, from.tenant)) continue;
    const stream = await tx.session.streams.ensure(tx.db, { ...from, lane: 'interactive' });
    messages.put(raiseLane(message, stream.id, 'reply', tx.settings.lanes.interactive, tx.nowMs));
    windows.countReply(conversation, from.tenant);
    count += 1;
  }
  await messages.save();
  await windows.saveReplies();
  return count;
}
