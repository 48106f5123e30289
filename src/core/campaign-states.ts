import { type Campaign, type CampaignPause, campaignStateAt, deadlineOf, NOBODY } from './campaign.js';
import { invariant } from './invariant.js';
import { FairlaneError, invalid } from './refusal.js';

// Each transition returns the campaign itself where it is already as asked, and throws where it cannot be.

export type Schedule = Pick<Campaign, 'sendAtMs' | 'expiresAtMs' | 'sendWindow' | 'rate'>;
export type CampaignEdit = Partial<Schedule & Pick<Campaign, 'name' | 'number' | 'content' | 'defaults'>>;

/** Each row was read for these, by the name that a request gives them. */
const FIXED_BY_ROWS = { content: 'content', defaults: 'defaults', number: 'from' } as const;

const DAMAGED = 'damaged';

export function edit(campaign: Campaign, changes: CampaignEdit, hasRows: boolean, nowMs: number): Campaign {
  if (campaign.state === 'cancelled') throw wrongState(campaign, nowMs, 'it cannot be changed');
  const edited = { ...campaign, ...changes };
  if ('sendAtMs' in changes || 'expiresAtMs' in changes) checkDeadline(edited, nowMs);
  if (campaign.state === 'draft' && !campaign.importing && !hasRows) return edited;

  const column = changes.sendWindow?.timeZoneColumn;
  const paths: string[] = Object.entries(FIXED_BY_ROWS).flatMap(([field, path]) => (field in changes ? path : []));
  if (column !== undefined && column !== campaign.sendWindow?.timeZoneColumn) paths.push('sendWindow.timeZoneColumn');
  if (paths.length === 0) return edited;
  const fix = campaign.state === 'draft' ? 'Remove them first.' : 'Make a new campaign.';
  const issues = paths.map((path) => ({ path, message: `cannot be set once recipients have been added. ${fix}` }));
  throw invalid(issues, 'conflict');
}

export function start(campaign: Campaign, rows: number, nowMs: number): Campaign {
  if (campaign.state === 'cancelled') throw wrongState(campaign, nowMs, 'it cannot be started');
  if (campaign.state !== 'draft') return campaign;
  if (campaign.importing) throw new FairlaneError('conflict', 'An upload is being read. Start once it has answered.');
  if (rows === 0) throw new FairlaneError('conflict', 'The campaign has no recipients. Add some.');
  checkDeadline(campaign, nowMs);
  return { ...campaign, state: 'running', startedAtMs: nowMs };
}

/** A person wants it stopped, so it no longer resumes by itself when its template is reinstated. */
export function pause(campaign: Campaign, byAdmin: boolean, nowMs: number): Campaign {
  if (campaign.state === 'draft') throw wrongState(campaign, nowMs, 'there is nothing to pause');
  if (campaign.state === 'finished' || campaign.state === 'cancelled') return campaign;
  const cause = campaign.pause && { ...campaign.pause, template: undefined };
  return { ...campaign, state: 'paused', pause: cause, pausedByAdmin: byAdmin || campaign.pausedByAdmin };
}

/** fairlane's own pause. A finished campaign may be about to get a row back, which would start it again. */
export function pauseFor(campaign: Campaign, cause: CampaignPause): Campaign {
  if (campaign.state !== 'running' && campaign.state !== 'finished') return campaign;
  return { ...campaign, state: 'paused', pause: cause, finishedAtMs: undefined };
}

export function resume(campaign: Campaign, byAdmin: boolean, nowMs: number): Campaign {
  if (campaign.state === 'draft') throw wrongState(campaign, nowMs, 'start it instead');
  if (campaign.state === 'cancelled') throw wrongState(campaign, nowMs, 'it cannot be resumed');
  if (campaign.state !== 'paused') return campaign;
  if (campaign.pause?.cause === DAMAGED) throw new FairlaneError('conflict', campaign.pause.message);
  if (campaign.pausedByAdmin && !byAdmin)
    throw new FairlaneError('forbidden', 'The admin paused this campaign, so only the admin can resume it.');
  const resumedAtMs = campaign.pause ? nowMs : campaign.resumedAtMs;
  return { ...campaign, state: 'running', pause: undefined, pausedByAdmin: undefined, resumedAtMs };
}

/** Stands for a campaign whose stored form cannot be read. It can only be cancelled. */
export function damaged(known: Pick<Campaign, 'id' | 'tenant' | 'number'>, nowMs: number): Campaign {
  const pause = { cause: DAMAGED, code: null, message: 'It is damaged in the store. Cancel it, or restore a backup.' };
  const times = { createdAtMs: nowMs, startedAtMs: nowMs };
  return {
    ...known,
    ...times,
    name: 'Damaged',
    state: 'paused',
    announced: 'paused',
    pause,
    content: {},
    rowsAfterId: 0,
  };
}

/** A finished campaign too, since a late webhook may requeue a row and start it again. */
export function cancel(campaign: Campaign, nowMs: number): Campaign {
  if (campaign.state === 'cancelled') return campaign;
  return { ...campaign, state: 'cancelled', finishedAtMs: campaign.finishedAtMs ?? nowMs, pause: undefined };
}

/** Finishes a campaign that has nothing left to send, and restarts one that has again. */
export function withOpenRows(campaign: Campaign, hasOpenRows: boolean, nowMs: number): Campaign {
  const { state, pausedByAdmin } = campaign;
  if (state === 'finished' && hasOpenRows)
    return { ...campaign, state: pausedByAdmin ? 'paused' : 'running', finishedAtMs: undefined };
  if ((state !== 'running' && state !== 'paused') || hasOpenRows) return campaign;
  return { ...campaign, state: 'finished', finishedAtMs: nowMs, pause: undefined };
}

/** The draft looks empty at once. Its rows are then deleted like those of a broken upload. */
export function clear(campaign: Campaign, nowMs: number): Campaign {
  if (campaign.state !== 'draft') throw wrongState(campaign, nowMs, 'its recipients are kept for its report');
  const { templates: _templates, keep: _keep, leftOut: _leftOut, lastFileAfterId: _last, ...rest } = campaign;
  return { ...rest, importing: { node: NOBODY, afterId: campaign.rowsAfterId, rowsBefore: 0 } };
}

export function remove(campaign: Campaign, nowMs: number): Campaign {
  if (campaign.state !== 'draft')
    throw wrongState(campaign, nowMs, 'it is kept for its report. Only a draft is deleted');
  return { ...clear(campaign, nowMs), deleted: true };
}

/** When time alone next gives the campaign something to do: to announce its start, expire, or delete rows. */
export function nextUpkeepMs(campaign: Campaign, nowMs: number): number | undefined {
  const state = campaignStateAt(campaign, nowMs);
  if (campaign.importing || state === 'cancelled') return nowMs;
  if (state === 'scheduled') return campaign.sendAtMs;
  return state === 'running' || state === 'paused' ? deadlineOf(campaign) : undefined;
}

export function assertConsistent({
  state,
  startedAtMs,
  finishedAtMs,
  pause,
  pausedByAdmin,
  importing,
}: Campaign): void {
  const hasEnded = state === 'finished' || state === 'cancelled';
  invariant(hasEnded === (finishedAtMs !== undefined), 'a campaign has an end time just when it has ended');
  invariant(state === 'cancelled' || (state === 'draft') === (startedAtMs === undefined), 'only a draft has no start');
  invariant(!pause || state === 'paused', 'only a paused campaign has a cause for its pause');
  invariant(!pausedByAdmin || state !== 'running', 'a campaign that the admin paused does not run');
  invariant(!importing || state === 'draft' || state === 'cancelled', 'a campaign that sends takes no rows');
}

export function wrongState(campaign: Campaign, nowMs: number, consequence: string): FairlaneError {
  const state = campaign.state === 'draft' ? 'a draft' : campaignStateAt(campaign, nowMs);
  return new FairlaneError('conflict', `The campaign is ${state}, so ${consequence}.`);
}

export function checkDeadline({ sendAtMs = 0, expiresAtMs = Infinity }: Schedule, nowMs: number): void {
  if (expiresAtMs > Math.max(nowMs, sendAtMs)) return;
  const fault = expiresAtMs <= nowMs ? 'is in the past' : 'is not after sendAt';
  throw invalid([{ path: 'expiresAt', message: `${fault}. Write a later time.` }]);
}
