import type { Campaign } from '../../../core/campaign.js';
import { formatId } from '../../../core/ids.js';
import { FairlaneError } from '../../../core/refusal.js';
import { MESSAGE_STATES, type MessageState } from '../../../core/words.js';
import { isLookedUp } from '../../../store/messages/results.js';
import { idsEndedAs, idsOfStreams } from '../../../store/messages/search.js';
import type { Transaction } from '../../../store/transaction.js';
import { lockCampaign, selectCampaigns } from './records.js';

export interface CampaignRef {
  id: number;
  /** If set, another tenant's campaign is treated as not existing. */
  tenant: string | undefined;
}

export async function findCampaign(tx: Transaction, ref: CampaignRef, mode?: 'lock'): Promise<Campaign> {
  const campaign = mode ? await lockCampaign(tx, ref.id) : (await selectCampaigns(tx, 'WHERE id = ?', ref.id))[0];
  if (campaign && !campaign.deleted && (ref.tenant ?? campaign.tenant) === campaign.tenant) return campaign;
  throw new FairlaneError('not_found', `There is no campaign ${formatId('cmp', ref.id)}.`);
}

export interface Count {
  campaign: number;
  stream: number;
  timeZone: string;
  state: MessageState;
  reason: string;
  n: number;
  topId: number;
}

export function countsOf(tx: Transaction, campaigns: number[], states: readonly MessageState[]): Promise<Count[]> {
  const sql = `SELECT campaign, stream, time_zone AS "timeZone", state, reason, n, top_id AS "topId"
    FROM streams CROSS JOIN counts WHERE campaign IN :ints AND state IN :texts AND stream = streams.id AND n > 0`;
  return tx.db.all<Count>(sql, campaigns, states);
}

export function totalOf(counts: Count[]): number {
  return counts.reduce((total, { n }) => total + n, 0);
}

export interface Stretch {
  ids: number[];
  /** Where the next stretch begins, unless this is the last. */
  next: number | undefined;
}

/** The next rows of the counted streams, or of their bad endings if only those are counted, in the order of their files, which is that of their ids. */
export async function stretchOf(tx: Transaction, counts: Count[], afterId: number, limit: number): Promise<Stretch> {
  const topId = counts.reduce((top, count) => Math.max(top, count.topId), 0);
  const found = counts.every(({ state }) => isLookedUp(state))
    ? await idsEndedAs(tx.db, counts, afterId, limit)
    : await idsOfStreams(tx.db, [...new Set(counts.map(({ stream }) => stream))], afterId, limit);
  const ids = found.filter((id) => id <= topId);
  const reachedId = ids[limit - 1] ?? topId;
  return { ids, next: reachedId < topId ? reachedId : undefined };
}

/** Like `stretchOf` over all its rows, but ends before those of an upload that is not complete. */
export async function addedStretchOf(
  tx: Transaction,
  campaign: Campaign,
  afterId: number,
  limit: number,
): Promise<Stretch> {
  const lastId = campaign.importing?.afterId ?? Infinity;
  const counts = await countsOf(tx, [campaign.id], MESSAGE_STATES);
  const added = counts.map((count) => ({ ...count, topId: Math.min(count.topId, lastId) }));
  return stretchOf(tx, added, afterId, limit);
}
