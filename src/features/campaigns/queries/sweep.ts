import { type Campaign, campaignStateAt, skipReasonOf } from '../../../core/campaign.js';
import { nextUpkeepMs } from '../../../core/campaign-states.js';
import { skip } from '../../../core/transitions.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { queuedIn } from '../../../store/messages/queue.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { discardChunk } from './discard.js';
import {
  campaignsWhere,
  lockCampaign,
  matchStatesToRows,
  saveCampaign,
  streamsOfCampaigns,
  writeCampaign,
} from './records.js';

// Each about 5 ms of work.
const ROWS_SKIPPED = 200;
const CAMPAIGNS_AT_ONCE = 20;
const CAMPAIGNS_RECOUNTED = 100;
const LOOK_AGAIN_MS = 1000;

class RecountCursor {
  afterId = 0;
}

/** Does one chunk of what time has made due for campaigns, and says whether to call again at once. */
export async function sweepCampaigns(tx: Transaction): Promise<boolean> {
  const due = await campaignsWhere(
    tx,
    sql`WHERE upkeep_at <= ${tx.nowMs} ORDER BY upkeep_at LIMIT ${CAMPAIGNS_AT_ONCE}`,
  );
  for (const { id } of due) {
    const campaign = await lockCampaign(tx, id);
    if (campaign && (await attendTo(tx, campaign))) return true;
  }
  if (due.length === CAMPAIGNS_AT_ONCE) return true;
  await recountSome(tx);
  return false;
}

/** Says whether it worked on rows. Either way, the campaign goes to the back of those that are due. */
async function attendTo(tx: Transaction, campaign: Campaign): Promise<boolean> {
  if (await discardChunk(tx, campaign)) return true;
  if (campaignStateAt(campaign, tx.nowMs) !== campaign.announced) {
    await saveCampaign(tx, campaign);
    return false;
  }
  const skipped = await skipSome(tx, campaign);
  const isDone = campaign.state === 'cancelled' && !campaign.importing;
  const nextMs = isDone ? undefined : nextUpkeepMs(campaign, tx.nowMs);
  await writeCampaign(tx, campaign, skipped ? tx.nowMs : nextMs && Math.max(nextMs, tx.nowMs + LOOK_AGAIN_MS));
  return skipped;
}

async function skipSome(tx: Transaction, campaign: Campaign): Promise<boolean> {
  const reason = skipReasonOf(campaign, tx.nowMs);
  if (!reason) return false;
  const streams = (await streamsOfCampaigns(tx, [campaign.id])).map(({ id }) => id);
  const ids = (await queuedIn(tx.db, streams, ROWS_SKIPPED)).map(({ id }) => id);
  await (await MessageSet.byIds(tx, ids)).apply((row) => skip(row, reason, tx.nowMs));
  return ids.length > 0;
}

/** Two nodes that each end one of a campaign's last two rows at once both see the other's as open. */
async function recountSome(tx: Transaction): Promise<void> {
  const cursor = tx.session.memory(RecountCursor);
  const inState = (state: Campaign['state']) => sql`SELECT id FROM (SELECT id FROM campaigns
    WHERE state = ${state} AND id > ${cursor.afterId} ORDER BY id LIMIT ${CAMPAIGNS_RECOUNTED}) AS page`;
  const live = sql`${inState('running')} UNION ALL ${inState('paused')} ORDER BY id LIMIT ${CAMPAIGNS_RECOUNTED}`;
  const ids = (await tx.db.tuples<[number]>(live)).flat();
  cursor.afterId = ids[CAMPAIGNS_RECOUNTED - 1] ?? 0;
  await matchStatesToRows(tx, ids);
}
