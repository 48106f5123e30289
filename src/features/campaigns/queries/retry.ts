import { skipReasonOf } from '../../../core/campaign.js';
import { wrongState } from '../../../core/campaign-states.js';
import type { Message } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import * as transitions from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { idsEndedAs } from '../../../store/messages/search.js';
import { procedure } from '../../../store/procedure.js';
import { mayRetryLater } from '../../../whatsapp/errors.js';
import { followUpsOf } from './follow-ups.js';
import { type CampaignRef, findCampaign } from './records.js';
import { countsOf, pageOf } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 200;

export interface RetryStep extends CampaignRef {
  includeUnknown: boolean;
  /** The `next` of the step before. One pass in order means that a row which fails again is not requeued twice. */
  afterId: number | undefined;
}

export const retry = procedure(
  async (tx, step: RetryStep): Promise<{ requeued: number; next: number | undefined }> => {
    const campaign = await findCampaign(tx, step, 'lock');
    if (campaign.state === 'draft' || campaign.state === 'cancelled') {
      throw wrongState(campaign, tx.nowMs, 'there is nothing to retry');
    }
    if (skipReasonOf(campaign, tx.nowMs)) {
      throw new FairlaneError('conflict', 'The campaign has expired. Set a later expiresAt, then retry.');
    }
    const followUpOf = await followUpsOf(tx, [campaign.id]);
    const isWanted = ({ state, reason }: Pick<Message, 'state' | 'reason'>): boolean =>
      state === 'unknown' ? step.includeUnknown : mayRetryLater(reason ?? '') && !followUpOf(campaign.id, state);
    const counts = (await countsOf(tx, [campaign.id], ['failed', 'skipped', 'unknown'])).filter(isWanted);
    const { ids, next } = pageOf(await idsEndedAs(tx.db, counts, step.afterId ?? 0, CHUNK), CHUNK);
    const rows = await MessageSet.byIds(tx, ids);
    const wanted = rows.all().filter((row) => transitions.canRetry(row) && isWanted(row));
    for (const row of wanted) rows.put(transitions.retry(row, null, tx.nowMs));
    await rows.save();
    return { requeued: wanted.length, next };
  },
  { background: true },
);
