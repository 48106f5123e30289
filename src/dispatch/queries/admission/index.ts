import { attachments } from '../../../features/media/queries/attachments.js';
import { pauses } from '../../../features/pauses/queries/gate.js';
import type { Transaction } from '../../../store/transaction.js';
import { afterDelivered } from './after-delivered.js';
import { dailyLimit } from './daily-limit.js';
import { callers, deadlines, optOuts } from './fate.js';
import type { Candidate, Gate, OpenGate } from './gate.js';
import { templateHolds } from './template-holds.js';

/** All that can keep a chosen message from leaving, in the order in which it is checked. */
export const GATES: OpenGate[] = [
  deadlines,
  callers,
  pauses,
  optOuts,
  afterDelivered,
  templateHolds,
  attachments,
  dailyLimit,
];

/** The gates that have a bearing on the batch. */
export async function openGates(tx: Transaction, candidates: Candidate[]): Promise<Gate[]> {
  return (await Promise.all(GATES.map((open) => open(tx, candidates)))).filter((gate) => gate !== undefined);
}
