import { type Campaign, NOBODY } from '../../../core/campaign.js';
import { MESSAGE_STATES } from '../../../core/words.js';
import { nodesAlive } from '../../../dispatch/queries/nodes.js';
import { MessageSet, removeMessages } from '../../../store/messages/message-set.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { lockCampaign, saveCampaign, selectCampaigns } from './records.js';
import { countsOf, stretchOf } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 400;

/** Deletes one chunk of an upload that will never be completed, and says whether it found one. */
export const discardUpload = procedure(discardChunk, { background: true });

/** For the uploads that a crash or a stop left behind. */
export async function sweepUploads(tx: Transaction): Promise<boolean> {
  const clause = `WHERE state IN ('draft', 'cancelled') AND body LIKE '%"importing":%'`;
  for (const { id } of await selectCampaigns(tx, clause)) if (await discardChunk(tx, id)) return true;
  return false;
}

async function discardChunk(tx: Transaction, id: number): Promise<boolean> {
  const campaign = await lockCampaign(tx, id);
  if (!campaign?.importing || (await nodesAlive(tx)).has(campaign.importing.node)) return false;
  const { importing } = campaign;
  const { ids, next } = await stretchOf(tx, await countsOf(tx, [id], MESSAGE_STATES), importing.afterId, CHUNK);
  await removeMessages(tx, (await MessageSet.byIds(tx, ids)).all());

  // The end has a commit of its own, since counts are written after everything else.
  const afterId = next ?? ids.at(-1);
  const left = afterId === undefined ? undefined : { ...importing, node: NOBODY, afterId };
  await saveCampaign(tx, { ...campaign, importing: left });
  if (!left && campaign.deleted) await forgetCampaign(tx, campaign);
  return true;
}

/** Once its rows are gone. */
export async function forgetCampaign({ db }: Transaction, { id }: Campaign): Promise<void> {
  const streams = 'SELECT id FROM streams WHERE campaign = ?';
  await db.run(`DELETE FROM counts WHERE state IN :texts AND stream IN (${streams})`, MESSAGE_STATES, id);
  await db.run('DELETE FROM streams WHERE campaign = ?', id);
  await db.run('DELETE FROM campaigns WHERE id = ?', id);
}
