import { attachments } from '../../../features/media/queries/attachments.js';
import { afterDelivered } from './after-delivered.js';
import { dailyLimit } from './daily-limit.js';
import { callers, deadlines, optOuts, pairLimit } from './fate.js';
import type { OpenGate } from './gate.js';
import { conversationOrder } from './order.js';
import { templateHolds } from './template-holds.js';

/** All that can keep a chosen message from leaving, in the order in which it is checked. */
export const GATES: OpenGate[] = [
  deadlines,
  callers,
  optOuts,
  conversationOrder,
  afterDelivered,
  templateHolds,
  attachments,
  dailyLimit,
  pairLimit,
];
