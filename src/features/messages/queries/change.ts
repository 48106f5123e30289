import { type Campaign, skipReasonOf } from '../../../core/campaign.js';
import { formatId } from '../../../core/ids.js';
import { changed, type Message } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import * as transitions from '../../../core/transitions.js';
import type { MessageState } from '../../../core/words.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { selectMessages } from '../../../store/messages/select.js';
import { merged, procedure, SHORT_CALL } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { followUpsOf } from '../../campaigns/queries/follow-ups.js';
import { campaignsOf } from '../../campaigns/queries/records.js';
import type { MessageView } from '../schemas.js';
import { type Filter, Search } from './find.js';
import { isVisible, type MessageRef, noSuchMessage } from './single.js';
import { messageView } from './view.js';

/** About 5 ms of work. */
const CHANGED_AT_ONCE = 200;
const COUNTED_AT_ONCE = 300;

export type MessageAction = 'cancel' | 'retry';

/** What a filter that names no state applies to. An `unknown` message may have arrived, so it has to be asked for. */
const STATES: Record<MessageAction, MessageState[]> = { cancel: ['queued'], retry: ['failed', 'skipped'] };

/** Someone meant these not to go, so a retry takes them only if its filter names their state or reason. */
const STOPPED_BY_HAND: (string | null)[] = ['cancelled', 'taken_over'];

function isAskedFor({ action, state, reason }: ChangeStep, message: Message): boolean {
  // Its Graph caller has had an answer, and has most likely sent it again.
  if (action === 'retry' && message.details.caller && reason === undefined) return false;
  if (state !== undefined) return true;
  return STATES[action].includes(message.state) && (reason !== undefined || !STOPPED_BY_HAND.includes(message.reason));
}

type FollowUps = Awaited<ReturnType<typeof followUpsOf>>;

/** Returns the changed message, or why it cannot be changed. */
function act(
  tx: Transaction,
  action: MessageAction,
  message: Message,
  campaign: Campaign | undefined,
  followUpOf: FollowUps,
): Message | string {
  if (action === 'cancel') {
    if (message.state === 'queued') return transitions.skip(message, 'cancelled', tx.nowMs);
    return `The message is ${message.state}. Only a queued one can be cancelled.`;
  }
  if (!transitions.canRetry(message))
    return `The message is ${message.contact === '' ? 'erased' : message.state}. Only a failed, skipped or unknown one can be retried.`;
  const campaignEnd = campaign && skipReasonOf(campaign, tx.nowMs);
  if (campaignEnd) return `The message cannot be retried, because its campaign is ${campaignEnd}.`;
  const followUp = campaign && followUpOf(campaign.id, message.state);
  if (followUp)
    return `The message cannot be retried, because the follow-up ${formatId('cmp', followUp)} has taken it over.`;
  const { ttlMs } = tx.settings.lanes[tx.session.streams.get(message.stream).lane];
  return transitions.retry(message, campaign ? null : Math.max(tx.nowMs, message.sendAtMs) + ttlMs, tx.nowMs);
}

export const changeOne = merged(
  async (tx, refs: (MessageRef & { action: MessageAction })[]): Promise<(MessageView | FairlaneError)[]> => {
    const messages = await MessageSet.byIds(
      tx,
      refs.map(({ id }) => id),
    );
    const campaigns = await campaignsOf(
      tx,
      messages.all().map((message) => messages.streamOf(message)),
    );
    const followUpOf = await followUpsOf(tx, [...campaigns.keys()]);
    const answers = refs.map((ref) => {
      const message = messages.get(ref.id);
      if (!isVisible(tx, message, ref)) return noSuchMessage(ref);
      const stream = messages.streamOf(message);
      const campaign = campaigns.get(stream.campaign);
      const isRepeat = ref.action === 'cancel' && message.reason === 'cancelled';
      const after = isRepeat ? message : act(tx, ref.action, message, campaign, followUpOf);
      if (typeof after === 'string') return new FairlaneError('conflict', after);
      messages.put(after);
      return messageView(after, stream, tx.nowMs, campaign);
    });
    await messages.save();
    return answers;
  },
  SHORT_CALL,
);

export interface ChangeStep extends Filter {
  action: MessageAction;
  dryRun: boolean;
  /** The `nextId` of the step before. One pass meets no message twice and none that comes meanwhile. */
  beforeId: number | undefined;
}

export interface Changed {
  count: number;
  /** There may be more before this id. */
  nextId: number | undefined;
  /** Above all that a step which changed nothing has found. */
  endId?: number;
}

/** Thousands of replies or codes that are retried at once must not queue ahead of the tenant's new ones. */
async function besideNewOnes({ db, session }: Transaction, message: Message): Promise<Message> {
  const from = session.streams.get(message.stream);
  if (from.lane === 'bulk') return message;
  return changed(message, { stream: (await session.streams.ensure(db, { ...from, kind: 'retried' })).id });
}

/** With `fromId`, a step changes nothing unless it reaches down to that id, so that older messages can go first. */
export const changeMatching = procedure(
  async (tx, step: ChangeStep): Promise<Changed> => {
    const { action, dryRun, beforeId, fromId } = step;
    const search = await Search.of(tx, step);
    const { ids, horizon } = await search.candidates(
      beforeId,
      dryRun ? COUNTED_AT_ONCE : CHANGED_AT_ONCE,
      STATES[action],
    );
    if (fromId !== undefined && horizon !== undefined && horizon > fromId)
      return { count: 0, nextId: horizon, endId: Math.max(horizon, ...ids) + 1 };
    const set = dryRun ? undefined : await MessageSet.byIds(tx, ids);
    const matching = (set?.all() ?? (await selectMessages(tx, ids))).filter(
      (message) => search.matches(message) && isAskedFor(step, message),
    );
    const streamOf = (message: Message) => tx.session.streams.get(message.stream);
    const campaigns = await campaignsOf(tx, matching.map(streamOf));
    const followUpOf = await followUpsOf(tx, [...campaigns.keys()]);
    let count = 0;
    for (const message of matching) {
      const campaign = campaigns.get(streamOf(message).campaign);
      // A draft is not being sent, and the rows of a campaign that has ended already count as skipped.
      if (campaign && (campaign.state === 'draft' || skipReasonOf(campaign, tx.nowMs))) continue;
      const after = act(tx, action, message, campaign, followUpOf);
      if (typeof after === 'string') continue;
      set?.put(action === 'retry' ? await besideNewOnes(tx, after) : after);
      count += 1;
    }
    await set?.save();
    return { count, nextId: fromId === undefined ? horizon : undefined };
  },
  { background: true },
);
