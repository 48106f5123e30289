import { type Campaign, campaignStateAt, NOBODY } from '../../../core/campaign.js';
import { heldTemplate, templateSubject } from '../../../core/hold.js';
import { FairlaneError, invalid } from '../../../core/refusal.js';
import { MESSAGE_STATES } from '../../../core/words.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { type Snapshot, snapshotOf } from './read.js';
import { saveCampaign } from './records.js';
import { type CampaignRef, countsOf, findCampaign } from './rows.js';

// Each of these writes the campaign's one row, and none of its messages.

export type Schedule = Pick<Campaign, 'sendAtMs' | 'expiresAtMs' | 'sendWindow'>;
export type NewCampaign = Pick<Campaign, 'tenant' | 'number' | 'name' | 'content'> & Schedule;

export const create = procedure(async (tx, fields: NewCampaign): Promise<Snapshot> => {
  checkDeadline(fields, tx.nowMs);
  const [id = 0] = await tx.db.nextIds('campaigns', 1);
  const [rowsAfterId = 0] = await tx.db.nextIds('messages', 1);
  // A draft is nobody's news: a dry run makes one too.
  const campaign: Campaign = { ...fields, id, state: 'draft', announced: 'draft', createdAtMs: tx.nowMs, rowsAfterId };
  await saveCampaign(tx, campaign);
  return snapshotOf(tx, [campaign]);
});

/** `decide` gives the fields to change, or nothing where the campaign is already as asked. */
function control<Input extends CampaignRef>(
  decide: (campaign: Campaign, tx: Transaction, input: Input) => Promise<Partial<Campaign> | undefined>,
) {
  return procedure(async (tx, input: Input): Promise<Snapshot> => {
    const before = await findCampaign(tx, input, 'lock');
    const changes = await decide(before, tx, input);
    const after = { ...before, ...changes };
    if (changes) await saveCampaign(tx, after);
    return snapshotOf(tx, [after]);
  });
}

export const update = control(async (campaign, tx, { changes }: CampaignRef & { changes: Partial<NewCampaign> }) => {
  if (campaign.state === 'cancelled') throw wrongState(campaign, tx, 'it cannot be changed');
  if ('sendAtMs' in changes || 'expiresAtMs' in changes) checkDeadline({ ...campaign, ...changes }, tx.nowMs);
  const column = changes.sendWindow?.timeZoneColumn;
  const isNewColumn = column !== undefined && column !== campaign.sendWindow?.timeZoneColumn;
  if (isNewColumn && (campaign.importing || (await hasRows(tx, campaign)))) {
    const message = 'cannot be set once recipients have been added. Write a timeZone, or make a new campaign.';
    throw invalid([{ path: 'sendWindow.timeZoneColumn', message }], 'conflict');
  }
  return changes;
});

export const start = control(async (campaign, tx) => {
  if (campaign.state === 'cancelled') throw wrongState(campaign, tx, 'it cannot be started');
  if (campaign.state !== 'draft') return undefined;
  if (campaign.importing) throw new FairlaneError('conflict', 'An upload is being read. Start once it has answered.');
  if (!(await hasRows(tx, campaign))) throw new FairlaneError('conflict', 'The campaign has no recipients. Add some.');
  checkDeadline(campaign, tx.nowMs);
  return { state: 'running', startedAtMs: tx.nowMs };
});

export const pause = control(async (campaign, tx) => {
  if (campaign.state === 'draft') throw wrongState(campaign, tx, 'there is nothing to pause');
  if (campaign.state === 'running') return { state: 'paused', pause: undefined };
  // A person wants it stopped, so it must no longer resume by itself when its template is reinstated.
  return campaign.pause?.template ? { pause: { ...campaign.pause, template: undefined } } : undefined;
});

export const resume = control(async (campaign, tx) => {
  if (campaign.state === 'draft') throw wrongState(campaign, tx, 'start it instead');
  if (campaign.state === 'cancelled') throw wrongState(campaign, tx, 'it cannot be resumed');
  if (campaign.state !== 'paused') return undefined;
  // Whoever resumes has probably mended the template, so its hold is probed at once.
  const sql = `UPDATE holds SET probe_at = ?
    WHERE account = ? AND (scope = 'templates' OR (scope = 'template' AND subject IN :texts))`;
  const number = tx.settings.numbers.get(campaign.number);
  const subjects = campaign.templates?.map((each) => heldTemplate(templateSubject(each), number)) ?? [];
  await tx.db.run(sql, tx.nowMs, tx.session.accountOf(campaign.number), subjects);
  return { state: 'running', pause: undefined };
});

/** A finished campaign too, since a late webhook may requeue a row and start it again. */
export const cancel = control(async ({ state, finishedAtMs }, { nowMs }) =>
  state === 'cancelled' ? undefined : { state: 'cancelled', finishedAtMs: finishedAtMs ?? nowMs, pause: undefined },
);

/** It is gone from view at once. Its rows go the way of a broken upload's. */
export const remove = control(async (campaign, tx) => {
  if (campaign.state !== 'draft') throw wrongState(campaign, tx, 'it is kept for its report. Only a draft is deleted');
  return { deleted: true, importing: { node: NOBODY, afterId: campaign.rowsAfterId, rowsBefore: 0 } };
});

export function wrongState(campaign: Campaign, { nowMs }: Transaction, consequence: string): FairlaneError {
  const state = campaign.state === 'draft' ? 'a draft' : campaignStateAt(campaign, nowMs);
  return new FairlaneError('conflict', `The campaign is ${state}, so ${consequence}.`);
}

function checkDeadline({ sendAtMs = 0, expiresAtMs = Infinity }: Schedule, nowMs: number): void {
  if (expiresAtMs > Math.max(nowMs, sendAtMs)) return;
  const fault = expiresAtMs <= nowMs ? 'is in the past' : 'is not after sendAt';
  throw invalid([{ path: 'expiresAt', message: `${fault}. Write a later time.` }]);
}

async function hasRows(tx: Transaction, { id }: Campaign): Promise<boolean> {
  return (await countsOf(tx, [id], MESSAGE_STATES)).length > 0;
}
