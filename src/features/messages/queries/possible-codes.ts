import { RecentMap } from '../../../core/recent-map.js';
import { raiseLane } from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import type { Transaction } from '../../../store/transaction.js';

// A login code whose template is not yet known is queued as bulk. It becomes critical once the provider has said.

/** More than are sent during a look-up. */
const KEPT_PER_TEMPLATE = 200;

/** By number and template. */
class PossibleCodes extends RecentMap<string, number[]> {
  constructor() {
    super(500);
  }
}

export function notePossibleCode({ session }: Transaction, number: string, template: string, id: number): void {
  const ids = session.memory(PossibleCodes).get(`${number} ${template}`) ?? [];
  if (ids.push(id) > KEPT_PER_TEMPLATE) ids.shift();
  session.memory(PossibleCodes).set(`${number} ${template}`, ids);
}

/** For authentication templates that these numbers have just learnt of. */
export async function raiseCodes(tx: Transaction, numbers: string[], templates: string[]): Promise<void> {
  const possible = tx.session.memory(PossibleCodes);
  const ids = numbers.flatMap((number) => templates.flatMap((template) => possible.get(`${number} ${template}`) ?? []));
  if (ids.length === 0) return;
  const messages = await MessageSet.byIds(tx, ids);
  for (const message of messages.all()) {
    if (message.state !== 'queued' || message.laneReason !== 'template') continue;
    const { id } = await tx.session.streams.ensure(tx.db, { ...messages.streamOf(message), lane: 'critical' });
    messages.put(raiseLane(message, id, 'critical_template', tx.settings.lanes.critical, tx.nowMs));
  }
  await messages.save();
}
