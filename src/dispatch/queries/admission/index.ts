import { changed } from '../../../core/message.js';
import { Categories } from '../../../features/consent/queries/categories.js';
import { attachments } from '../../../features/media/queries/attachments.js';
import { pauses } from '../../../features/pauses/queries/gate.js';
import type { Transaction } from '../../../store/transaction.js';
import { afterDelivered } from './after-delivered.js';
import { marketingGap, optOuts } from './consent.js';
import { dailyLimit } from './daily-limit.js';
import { callers, deadlines } from './deadlines.js';
import { type Candidate, type Gate, type OpenGate, templateFor } from './gate.js';
import { quota } from './quota.js';
import { templateHolds } from './template-holds.js';

/** What can keep a chosen message from leaving, in the order in which it is checked. */
const GATES: OpenGate[] = [
  deadlines,
  callers,
  pauses,
  optOuts,
  marketingGap,
  afterDelivered,
  templateHolds,
  attachments,
  quota,
  dailyLimit,
];

/** The gates that have a bearing on the batch. */
export async function openGates(tx: Transaction, candidates: Candidate[]): Promise<Gate[]> {
  await updateCategories(tx, candidates);
  return (await Promise.all(GATES.map((open) => open(tx, candidates)))).filter((gate) => gate !== undefined);
}

/** A category may have become known, or have changed, since the message was queued. */
async function updateCategories(tx: Transaction, candidates: Candidate[]): Promise<void> {
  const categories = new Categories();
  const templates = candidates.map(templateFor);
  for (const [index, { number }] of candidates.entries()) categories.want(number.name, templates[index]);
  await categories.load(tx);
  for (const [index, candidate] of candidates.entries()) {
    const category = categories.of(candidate.number.name, templates[index]);
    if (category && category !== candidate.message.category)
      candidate.message = changed(candidate.message, { category });
  }
}
