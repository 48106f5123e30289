import { type Campaign, storedColumnsOf } from '../../../core/campaign.js';
import { type Audience, isIn, STATE_TAKEN_OVER } from '../../../core/campaign-audience.js';
import { wrongState } from '../../../core/campaign-states.js';
import { formatId } from '../../../core/ids.js';
import { addressOf } from '../../../core/message.js';
import type { MessageState } from '../../../core/words.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import { inInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { UNREACHABLE_REASONS } from '../../../whatsapp/errors.js';
import { type CampaignRef, findCampaign } from './records.js';
import { addedRowsOf, valuesOf } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 750;
const UPKEEP_DELAY_MS = 2000;

export interface FollowUpSource {
  id: number;
  who: Audience;
}

/** Checks that a draft may take these rows. With `afterId`, the upload's, it also bars them from the source's retry. */
export async function claimSource(
  tx: Transaction,
  draft: Campaign,
  { id, who }: FollowUpSource,
  afterId?: number,
): Promise<void> {
  const source = await findCampaign(tx, { id, tenant: draft.tenant }, 'lock');
  const state = STATE_TAKEN_OVER[who];
  if (source.state === 'draft') throw wrongState(source, tx.nowMs, 'there is nothing to follow up');
  if (!state) return;
  if (source.state !== 'finished' && source.state !== 'cancelled')
    throw wrongState(source, tx.nowMs, `its ${who} rows may yet go. Cancel ${formatId('cmp', id)}, or let it finish`);
  if (afterId !== undefined)
    await tx.db.run(sql`INSERT INTO campaign_follow_ups VALUES (${draft.id}, ${afterId}, ${id}, ${state})`);
}

/** For the uploads from `afterId` on, whose rows will never go. */
export async function releaseSources(tx: Transaction, campaign: number, afterId: number): Promise<void> {
  await tx.db.run(sql`DELETE FROM campaign_follow_ups WHERE campaign = ${campaign} AND after_id >= ${afterId}`);
}

/** Gives the follow-up that has taken over a campaign's rows in some state. Those must not be retried. */
export async function followUpsOf(
  tx: Transaction,
  campaigns: number[],
): Promise<(campaign: number, state: MessageState) => number | undefined> {
  const taken = sql`SELECT source, state, campaign FROM campaign_follow_ups WHERE source ${inInts(campaigns)}`;
  const rows = campaigns.length > 0 ? await tx.db.tuples<[number, MessageState, number]>(taken) : [];
  return (campaign, state) => rows.find((row) => row[0] === campaign && row[1] === state)?.[2];
}

/** The column that holds a follow-up's addresses. */
export const ADDRESS_COLUMN = 'follow-up recipient';

/** The header of the table that a follow-up is read from. */
export function audienceColumnsOf(source: Campaign): string[] {
  const zoneColumn = source.sendWindow?.timeZoneColumn;
  const stored = storedColumnsOf(source);
  return [ADDRESS_COLUMN, ...stored, ...(zoneColumn && !stored.includes(zoneColumn) ? [zoneColumn] : [])];
}

/** A page of that table. `rows` is JSON, which crosses the main thread as one copy. */
export const audience = procedure(async (tx, step: CampaignRef & { who: Audience; afterId: number }) => {
  const source = await findCampaign(tx, step);
  if (source.state === 'cancelled') await putOffUpkeep(tx, source);
  const stored = storedColumnsOf(source).length;
  const { rows, next } = await addedRowsOf(tx, source, step.afterId, CHUNK);
  const table = rows
    .filter(
      (row) => row.contact !== '' && isIn(step.who, row, source) && !UNREACHABLE_REASONS.includes(row.reason ?? ''),
    )
    .map((row) => {
      const cells = [addressOf(row.contact), ...valuesOf(row)];
      cells[stored + 1] = tx.session.streams.get(row.stream).timeZone;
      return cells;
    });
  return { rows: JSON.stringify(table), next };
}, LONG_RUNNING);

/** Rewriting a cancelled campaign's rows is in no hurry, and would halve the speed of its follow-up. */
async function putOffUpkeep({ db, nowMs }: Transaction, { id }: Campaign): Promise<void> {
  await db.run(sql`UPDATE campaigns SET upkeep_at = ${nowMs + 2 * UPKEEP_DELAY_MS}
    WHERE id = ${id} AND upkeep_at < ${nowMs + UPKEEP_DELAY_MS}`);
}
