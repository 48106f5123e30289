import type { Message } from '../../../core/message.js';
import { skip, wake } from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { merged, procedure } from '../../../store/procedure.js';
import { QUEUED_FREE_FORM } from '../../../store/schema.js';
import type { Transaction } from '../../../store/transaction.js';
import { digest } from '../../consent/queries/opt-outs.js';
import type { InboundResult } from '../schemas.js';
import { learnAliases, People } from './people.js';
import { type Conversation, Windows } from './windows.js';

const FREE_FORM = `INDEXED BY messages_free_form WHERE ${QUEUED_FREE_FORM} AND contact IN :texts ORDER BY id`;

export interface Inbound {
  number: string;
  aliases: string[];
  /** When the customer wrote, if the caller knows. */
  atMs: number | undefined;
  providerId: string | undefined;
}

/** A customer wrote: the window opens, and what was queued for them in the belief that it was closed becomes a reply. */
export async function takeInbound(
  tx: Transaction,
  { number, aliases, atMs, providerId }: Inbound,
): Promise<InboundResult> {
  const identity = providerId ?? (atMs === undefined ? undefined : `${aliases[0]} ${atMs}`);
  const insert = 'INSERT INTO inbound_seen VALUES (?, ?) ON CONFLICT DO NOTHING';
  const duplicate = identity !== undefined && !(await tx.db.run(insert, digest(tx, `${number} ${identity}`), tx.nowMs));
  if (duplicate) return { duplicate, reclassified: 0 };

  tx.announce({ kind: 'inbound', number });
  await learnAliases(tx, [{ account: tx.session.accountOf(number), aliases }]);
  const conversation = { number, contact: aliases[0] as string };
  await (await Windows.load(tx, [conversation])).open(conversation, Math.min(atMs ?? Infinity, tx.nowMs));
  return { duplicate, reclassified: await reclassify(tx, conversation) };
}

async function reclassify(tx: Transaction, conversation: Conversation): Promise<number> {
  const windows = await Windows.load(tx, [conversation]);
  const messages = await MessageSet.where(tx, FREE_FORM, windows.aliasesIn(conversation));
  let count = 0;
  for (const message of messages.all()) {
    const from = messages.streamOf(message);
    const dueAtMs = Math.max(tx.nowMs, message.sendAtMs);
    if (message.laneReason === 'reply' || from.number !== conversation.number) continue;
    if (!windows.isOpen(conversation, dueAtMs) || !windows.hasReplyBudget(conversation, from.tenant)) continue;
    const stream = await tx.session.streams.ensure(tx.db, { ...from, lane: 'interactive' });
    const expiresAtMs = message.details.ownDeadline
      ? message.expiresAtMs
      : dueAtMs + tx.settings.lanes.interactive.ttlMs;
    // Its turn in the old lane's line, and a backoff on that lane's slow schedule, no longer apply.
    const moved: Message = message.reason === 'scheduled' ? message : wake(message, tx.nowMs);
    messages.put({ ...moved, stream: stream.id, laneReason: 'reply', expiresAtMs });
    windows.countReply(conversation, from.tenant);
    count += 1;
  }
  await messages.save();
  await windows.saveReplies();
  return count;
}

export const inbound = merged(async (tx, arrivals: Inbound[]): Promise<InboundResult[]> => {
  const results: InboundResult[] = [];
  for (const arrival of arrivals) results.push(await takeInbound(tx, arrival));
  return results;
});

/** A person takes the conversation over, so what the tenant's bot has queued there must not follow. */
export const takeover = procedure(async (tx, { tenant, number, contact }: Conversation & { tenant: string }) => {
  const aliases = (await People.load(tx, [contact])).aliasesOf(tx.session.accountOf(number), contact);
  const messages = await MessageSet.where(tx, FREE_FORM, aliases);
  const own = messages
    .all()
    .filter((each) => messages.streamOf(each).tenant === tenant && messages.streamOf(each).number === number);
  for (const message of own) messages.put(skip(message, 'taken_over', tx.nowMs));
  await messages.save();
  return { skipped: own.length };
});
