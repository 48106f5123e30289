import { type Campaign, NOBODY } from '../../../core/campaign.js';
import { MESSAGE_STATES } from '../../../core/words.js';
import { nodesAlive } from '../../../dispatch/queries/nodes.js';
import { MessageSet, removeMessages } from '../../../store/messages/message-set.js';
import { procedure } from '../../../store/procedure.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { releaseSources } from './follow-ups.js';
import { deleteLeftOut } from './left-out.js';
import { lockCampaign, saveCampaign } from './records.js';
import { idsOf } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 400;

export const discardUpload = procedure(async (tx, id: number) => discardChunk(tx, await lockCampaign(tx, id)), {
  background: true,
});

/** Deletes one chunk of an upload that will never be completed, and says whether the locked campaign had one. */
export async function discardChunk(tx: Transaction, campaign: Campaign | undefined): Promise<boolean> {
  if (!campaign?.importing || (await nodesAlive(tx)).has(campaign.importing.node)) return false;
  const { importing } = campaign;
  await releaseSources(tx, campaign.id, importing.afterId);
  // The end has a commit of its own, since counts are written after everything else.
  const foundRows = await deleteRows(tx, campaign, importing.afterId);
  await saveCampaign(tx, { ...campaign, importing: foundRows ? { ...importing, node: NOBODY } : undefined });
  if (!foundRows && campaign.deleted) await forgetCampaign(tx, campaign);
  return true;
}

/** Deletes some of the rows after this id, and says whether it found any. */
export async function deleteRows(tx: Transaction, campaign: Campaign, afterId: number): Promise<boolean> {
  const { ids } = await idsOf(tx, campaign, afterId, CHUNK);
  await removeMessages(tx, (await MessageSet.byIds(tx, ids)).all());
  return ids.length > 0 || deleteLeftOut(tx, campaign.id, afterId);
}

/** Once its rows are gone. */
export async function forgetCampaign({ db }: Transaction, { id }: Campaign): Promise<void> {
  const streams = sql`SELECT id FROM streams WHERE campaign = ${id}`;
  await db.run(sql`DELETE FROM counts WHERE state ${inTexts(MESSAGE_STATES)} AND stream IN (${streams})`);
  await db.run(sql`DELETE FROM streams WHERE campaign = ${id}`);
  await db.run(sql`DELETE FROM campaign_counters WHERE campaign = ${id}`);
  await db.run(sql`DELETE FROM campaign_follow_ups WHERE source = ${id}`);
  await db.run(sql`DELETE FROM campaigns WHERE id = ${id}`);
}
