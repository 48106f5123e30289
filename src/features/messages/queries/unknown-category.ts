import { classifyLearnt } from '../../../core/classify.js';
import { RecentMap } from '../../../core/recent-map.js';
import { moveTo, raiseLane } from '../../../core/transitions.js';
import type { Category } from '../../../core/words.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import type { Transaction } from '../../../store/transaction.js';

// A single template whose category is not yet known is queued with marketing. Once the provider has said, a login code
// or an order update moves to where it belongs.

/** More than are sent during a look-up. */
const KEPT_PER_TEMPLATE = 200;

/** By number and template. */
class AwaitingCategory extends RecentMap<string, number[]> {
  constructor() {
    super(500);
  }
}

export function awaitCategory({ session }: Transaction, number: string, template: string, id: number): void {
  const ids = session.memory(AwaitingCategory).get(`${number} ${template}`) ?? [];
  if (ids.push(id) > KEPT_PER_TEMPLATE) ids.shift();
  session.memory(AwaitingCategory).set(`${number} ${template}`, ids);
}

/** For a template whose category these numbers have just learnt. */
export async function moveByCategory(
  tx: Transaction,
  numbers: string[],
  template: string,
  category: Category,
): Promise<void> {
  const { lane, reason, kind } = classifyLearnt(category);
  const awaiting = tx.session.memory(AwaitingCategory);
  const ids = numbers.flatMap((number) => awaiting.get(`${number} ${template}`) ?? []);
  if (ids.length === 0 || (lane === 'bulk' && kind === '')) return;
  for (const number of numbers) tx.afterCommit.push(() => awaiting.delete(`${number} ${template}`));
  const messages = await MessageSet.byIds(tx, ids);
  for (const message of messages.all()) {
    if (message.state !== 'queued' || message.laneReason !== 'template') continue;
    const { id: stream } = await tx.session.streams.ensure(tx.db, { ...messages.streamOf(message), lane, kind });
    if (lane !== 'bulk') messages.put(raiseLane(message, stream, reason, tx.settings.lanes[lane], tx.nowMs));
    else if (stream !== message.stream) messages.put(moveTo(message, stream, tx.nowMs));
  }
  await messages.save();
}
