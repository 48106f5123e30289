import type { CampaignView, Forecast } from '../../features/campaigns/schemas.js';
import { duration, moment } from '../words/format.js';
import { type Tone, WAITS_FOR } from '../words/names.js';

export const CAMPAIGN_TONES: Record<CampaignView['state'], Tone> = {
  draft: 'neutral',
  scheduled: 'info',
  running: 'info',
  paused: 'warn',
  finished: 'good',
  cancelled: 'neutral',
};

/** Completes "Limited by …". */
export function limitOf({ limitedBy }: Forecast): string | undefined {
  if (limitedBy === null || limitedBy === 'paused') return undefined;
  return { ...WAITS_FOR, provider_throttle: 'the provider’s throttling', held: 'a hold' }[limitedBy];
}

const timeLeft = (finishesAt: string): string => duration(Math.max(1000, Date.parse(finishesAt) - Date.now()));

/** What comes next, in a few words. */
export function outlookOf({ state, forecast, sendAt, finishedAt, pause }: CampaignView): string {
  switch (state) {
    case 'draft':
      return 'Not started';
    case 'scheduled':
      return sendAt ? `Starts ${moment(sendAt)}` : '';
    case 'paused':
      return pause ? 'Paused by fairlane' : 'Waits to be resumed';
    case 'running':
      if (forecast.finishesAt) return `About ${timeLeft(forecast.finishesAt)} left`;
      return forecast.limitedBy === 'held' ? `Waiting for ${WAITS_FOR.held}` : 'Finishing';
    case 'finished':
    case 'cancelled':
      return finishedAt ? `Ended ${moment(finishedAt)}` : '';
  }
}
