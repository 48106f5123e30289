import { campaignStateAt, skipReasonOf } from '../../core/campaign.js';
import { skip } from '../../core/transitions.js';
import { sweepUploads } from '../../features/campaigns/queries/discard.js';
import {
  lockCampaign,
  reviewCampaigns,
  saveCampaign,
  selectCampaigns,
} from '../../features/campaigns/queries/records.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { procedure } from '../../store/procedure.js';
import { EXPIRING } from '../../store/schema.js';
import type { Transaction } from '../../store/transaction.js';
import { dropStaleStatuses } from './statuses.js';

/** About 5 ms of work. */
const CHUNK = 200;

/** Does one chunk of what time has made due, and says whether to call again at once. */
export const sweep = procedure(
  async (tx): Promise<boolean> =>
    (await expire(tx)) || (await sweepUploads(tx)) || (await sweepCampaigns(tx)) || (await dropStaleStatuses(tx)) > 0,
  { background: true },
);

async function expire(tx: Transaction): Promise<boolean> {
  const clause = `INDEXED BY messages_expiring WHERE ${EXPIRING} AND expires_at <= ? ORDER BY expires_at LIMIT ${CHUNK}`;
  const expired = await MessageSet.where(tx, clause, tx.nowMs);
  await expired.apply((message) => skip(message, 'expired', tx.nowMs));
  return expired.size > 0;
}

async function sweepCampaigns(tx: Transaction): Promise<boolean> {
  const hasQueued = `EXISTS (SELECT 1 FROM streams CROSS JOIN counts
    WHERE campaign = campaigns.id AND counts.state = 'queued' AND stream = streams.id AND n > 0)`;
  const live = await selectCampaigns(
    tx,
    `WHERE state IN ('running', 'paused', 'cancelled') AND (state <> 'cancelled' OR ${hasQueued})`,
  );
  await reviewCampaigns(
    tx,
    live.map(({ id }) => id),
  );
  for (const seen of live) {
    if (!skipReasonOf(seen, tx.nowMs) && campaignStateAt(seen, tx.nowMs) === seen.announced) continue;
    const campaign = await lockCampaign(tx, seen.id);
    if (!campaign) continue;
    if (campaignStateAt(campaign, tx.nowMs) !== campaign.announced) await saveCampaign(tx, campaign);
    const skipReason = skipReasonOf(campaign, tx.nowMs);
    if (!skipReason) continue;
    const clause = `INDEXED BY messages_by_state
      WHERE state = 'queued' AND stream IN (SELECT id FROM streams WHERE campaign = ?) LIMIT ${CHUNK}`;
    const rows = await MessageSet.where(tx, clause, campaign.id);
    await rows.apply((message) => skip(message, skipReason, tx.nowMs));
    if (rows.size > 0) return true;
  }
  return false;
}
