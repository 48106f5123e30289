import type { Campaign } from '../../../core/campaign.js';
import { MessageSet, removeMessages } from '../../../store/messages/message-set.js';
import { idsOfStreams } from '../../../store/messages/search.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { ROWS_DELETED, step } from '../../privacy/queries/retention/step.js';
import { forgetCampaign } from './discard.js';
import { lockCampaign, selectCampaigns } from './records.js';

const CAMPAIGNS_SEARCHED = 100;
const STREAMS = 'SELECT id FROM streams WHERE campaign = ?';

/** A campaign leaves view before its first row does, so the counts that anyone sees add up. */
export const campaigns = step<[fromId: number]>([0], async (tx, [fromId], cutoffMs) => {
  const page = await selectCampaigns(tx, `WHERE id >= ? ORDER BY id LIMIT ${CAMPAIGNS_SEARCHED}`, fromId);
  const seen = page.find((campaign) => idleSinceMs(campaign) < cutoffMs);
  if (!seen) return page.length < CAMPAIGNS_SEARCHED ? null : [(page.at(-1) as Campaign).id + 1];

  const campaign = await lockCampaign(tx, seen.id);
  if (!campaign || idleSinceMs(campaign) >= cutoffMs || (await isInUse(tx, campaign, cutoffMs))) return [seen.id + 1];
  if (!campaign.deleted) await close(tx, campaign);
  const streams = await tx.session.streams.select(tx.db, sql`WHERE campaign = ${campaign.id}`);
  const ids = await idsOfStreams(
    tx.db,
    streams.map(({ id }) => id),
    0,
    ROWS_DELETED,
  );
  await removeMessages(tx, (await MessageSet.byIds(tx, ids)).all());
  // The end has a commit of its own, since counts are written after everything else.
  if (ids.length > 0) return [campaign.id];
  await forgetCampaign(tx, campaign);
  return [campaign.id + 1];
});

function idleSinceMs({ state, createdAtMs, sendAtMs = 0, finishedAtMs }: Campaign): number {
  if (state === 'draft') return Math.max(createdAtMs, sendAtMs);
  return state === 'finished' || state === 'cancelled' ? (finishedAtMs ?? createdAtMs) : Infinity;
}

/** Whether a request is still in flight, or a draft was given rows lately. */
async function isInUse(tx: Transaction, { id }: Campaign, cutoffMs: number): Promise<boolean> {
  const sql = `SELECT 1 FROM counts LEFT JOIN messages ON messages.id = top_id
    WHERE counts.state IN ('queued', 'sending') AND counts.stream IN (${STREAMS}) AND n > 0
    AND (counts.state = 'sending' OR created_at >= ?)`;
  return (await tx.db.tuples(sql, id, cutoffMs)).length > 0;
}

/** What is left of it must be neither seen nor sent. This is no news for its tenant. */
async function close(tx: Transaction, campaign: Campaign): Promise<void> {
  const finishedAtMs = idleSinceMs(campaign);
  const closed: Campaign = { ...campaign, state: 'cancelled', announced: 'cancelled', finishedAtMs, deleted: true };
  await tx.db.run(
    `UPDATE campaigns SET state = 'cancelled', body = ? WHERE id = ?`,
    JSON.stringify(closed),
    campaign.id,
  );
}
