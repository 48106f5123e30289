import type { Campaign, CampaignPause } from './campaign.js';
import { SENT_STATES } from './campaign-audience.js';
import type { AutoPauseSettings } from './settings.js';
import type { MessageState } from './words.js';

// When fairlane pauses a campaign to protect its number.

export const OPT_OUT_RATE = 'opt_out_rate';

/** The share that failed among the last `sample` of these rows that have ended. Undefined if there are too few. */
export function failedShareOf(rows: { state: MessageState }[], sample: number): number | undefined {
  const ended = rows.filter(({ state }) => state === 'failed' || SENT_STATES.includes(state)).slice(-sample);
  return ended.length < sample ? undefined : ended.filter(({ state }) => state === 'failed').length / sample;
}

export function pauseForFailures(
  rows: { state: MessageState }[],
  { failureShare, sample }: AutoPauseSettings,
): CampaignPause | undefined {
  const share = failedShareOf(rows, sample) ?? 0;
  if (share <= failureShare) return undefined;
  const message = `${percent(share)} of its last ${sample} rows failed. See their reasons, then resume or cancel.`;
  return { cause: 'failure_rate', code: null, message };
}

export function pauseForOptOuts(
  { optOutsAtResume = 0 }: Campaign,
  { sent, optedOut }: { sent: number; optedOut: number },
  { optOutShare, sample }: AutoPauseSettings,
): CampaignPause | undefined {
  if ((optedOut - optOutsAtResume) / Math.max(sent, sample) <= optOutShare) return undefined;
  const message = `${optedOut} of the ${sent} people who got it have opted out. Check that this list expects it, then resume or cancel.`;
  return { cause: OPT_OUT_RATE, code: null, message };
}

export function pauseForQuality(template: string): CampaignPause {
  const message = `The provider now rates the quality of "${template}" red, and may pause it. Resume or cancel.`;
  return { cause: 'red_quality', code: null, message };
}

function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}
