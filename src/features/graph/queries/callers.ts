import { type Ending, endingOf } from '../../../core/ending.js';
import { isOpen } from '../../../core/message.js';
import { forgetReply, giveUp } from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { selectMessages } from '../../../store/messages/select.js';
import { procedure } from '../../../store/procedure.js';

/** Their callers wait no longer. Each that this ends is announced as `answered`. */
export const abandon = procedure(async (tx, ids: number[]): Promise<void> => {
  const open = await MessageSet.byIds(tx, ids);
  // One that someone has retried is no longer its caller's.
  await open.apply((message) => (message.details.caller ? giveUp(message, tx.nowMs) : message));
});

/** How those of the messages that have ended did so. The provider's reply names the recipient, so it is given out once. */
export const collect = procedure(async (tx, waiting: number[]): Promise<Ending[]> => {
  const ids = (await selectMessages(tx, waiting)).filter(({ state }) => !isOpen(state)).map(({ id }) => id);
  const ended = await MessageSet.byIds(tx, ids);
  const endings = ended.all().map(endingOf);
  await ended.apply(forgetReply);
  return endings;
});
