import type { Campaign } from '../../../core/campaign.js';
import { selectMessages } from '../../../store/messages/select.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { undeliveredSince } from '../../events/queries/backlog.js';
import { step } from '../../privacy/queries/retention/step.js';
import { deleteRows, forgetCampaign } from './discard.js';
import { releaseSources } from './follow-ups.js';
import { campaignsWhere, lockCampaign, writeCampaign } from './records.js';
import { countsOf } from './rows.js';

const CAMPAIGNS_SEARCHED = 100;

/** A campaign leaves view before its first row does, so the counts that anyone sees add up. */
export const campaigns = step<[fromId: number]>([0], async (tx, [fromId], cutoffMs) => {
  const page = await campaignsWhere(
    tx,
    sql`WHERE id >= ${fromId} AND ends_at < ${cutoffMs} ORDER BY id LIMIT ${CAMPAIGNS_SEARCHED}`,
  );
  const seen = page.find((campaign) => idleSinceMs(campaign) < cutoffMs);
  if (!seen) return page.length < CAMPAIGNS_SEARCHED ? null : [(page.at(-1) as Campaign).id + 1];

  const campaign = await lockCampaign(tx, seen.id);
  if (!campaign || idleSinceMs(campaign) >= cutoffMs || (await isInUse(tx, campaign, cutoffMs))) return [seen.id + 1];
  if (!campaign.deleted) await close(tx, campaign);
  // The end has a commit of its own, since counts are written after everything else.
  if (await deleteRows(tx, campaign, 0)) return [campaign.id];
  await forgetCampaign(tx, campaign);
  return [campaign.id + 1];
});

function idleSinceMs({ state, createdAtMs, sendAtMs = 0, finishedAtMs }: Campaign): number {
  return state === 'draft' ? Math.max(createdAtMs, sendAtMs) : (finishedAtMs ?? Infinity);
}

/** Whether an undelivered event may need its rows, a request is still in flight, or a draft was given rows lately. */
async function isInUse(tx: Transaction, { id, tenant }: Campaign, cutoffMs: number): Promise<boolean> {
  if ((await undeliveredSince(tx))(tenant) < cutoffMs) return true;
  const open = await countsOf(tx, [id], ['queued', 'sending']);
  if (open.some(({ state }) => state === 'sending')) return true;
  const newest = await selectMessages(
    tx,
    open.map(({ topId }) => topId),
  );
  return newest.some(({ createdAtMs }) => createdAtMs >= cutoffMs);
}

/** What is left of it must be neither seen nor sent. Its tenant gets no event. */
async function close(tx: Transaction, campaign: Campaign): Promise<void> {
  if (campaign.state === 'draft') await releaseSources(tx, campaign.id, 0);
  const finishedAtMs = idleSinceMs(campaign);
  await writeCampaign(
    tx,
    { ...campaign, state: 'cancelled', announced: 'cancelled', finishedAtMs, deleted: true },
    undefined,
  );
}
