import { campaignStateAt, skipReasonOf } from '../../../core/campaign.js';
import { skip } from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { queuedIn } from '../../../store/messages/queue.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { lockCampaign, reviewCampaigns, saveCampaign, selectCampaigns } from './records.js';

/** About 5 ms of work. */
const CHUNK = 200;

export async function sweepCampaigns(tx: Transaction): Promise<boolean> {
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
    const streams = await tx.session.streams.select(tx.db, sql`WHERE campaign = ${campaign.id}`);
    const queued = await queuedIn(
      tx.db,
      streams.map(({ id }) => id),
      CHUNK,
    );
    const rows = await MessageSet.byIds(
      tx,
      queued.map(({ id }) => id),
    );
    await rows.apply((message) => skip(message, skipReason, tx.nowMs));
    if (rows.size > 0) return true;
  }
  return false;
}
