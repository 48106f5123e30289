import type { Audience } from '../../core/campaign-audience.js';
import type { CampaignView, Forecast } from '../../features/campaigns/schemas.js';
import { duration, moment } from '../words/format.js';
import { type Tone, WAITS_FOR } from '../words/names.js';
import { plain } from '../words/plain.js';

export const CAMPAIGN_TONES: Record<CampaignView['state'], Tone> = {
  draft: 'neutral',
  scheduled: 'info',
  running: 'info',
  paused: 'warn',
  finished: 'good',
  cancelled: 'neutral',
};

const PAUSED_BY = { fairlane: 'Paused by fairlane', admin: 'Paused by the admin', tenant: 'Waits to be resumed' };

/** Completes "Limited by …". */
export function limitOf({ limitedBy }: Forecast, rate: number | null): string | undefined {
  if (limitedBy === null || limitedBy === 'paused') return undefined;
  const quota = rate === null ? WAITS_FOR.quota : 'its own rate or the tenant’s limit';
  return { ...WAITS_FOR, provider_throttle: 'the provider’s throttling', held: 'a hold', quota }[limitedBy];
}

const timeLeft = (finishesAt: string): string => duration(Math.max(1000, Date.parse(finishesAt) - Date.now()));

/** What comes next, in a few words. */
export function outlookOf({ state, forecast, sendAt, finishedAt, pausedBy }: CampaignView): string {
  switch (state) {
    case 'draft':
      return 'Not started';
    case 'scheduled':
      return sendAt ? `Starts ${moment(sendAt)}` : '';
    case 'paused':
      return PAUSED_BY[pausedBy ?? 'tenant'];
    case 'running':
      if (forecast.finishesAt) return `About ${timeLeft(forecast.finishesAt)} left`;
      return forecast.limitedBy === 'held' ? `Waiting for ${WAITS_FOR.held}` : 'Finishing';
    case 'finished':
    case 'cancelled':
      return finishedAt ? `Ended ${moment(finishedAt)}` : '';
  }
}

/** The API's sentences name its own fields. Each of these is what a form here has in their place. */
const FORM_WORDS: [RegExp, string][] = [
  [/^content\.template\.(name|language\.code)/, 'The template'],
  [/^content\.template\.components(?= )/, 'The values'],
  [/^content\.template\.components\S*\.link/, 'The header’s link'],
  [/^content\S*|^The content/, 'The message'],
  [/^defaults\.(.+?) (?=is|must)/, 'The text for an empty “$1” '],
  [/^sendWindow\.to is the same as from/, '“Until” is the same as “Each day from”'],
  [/^sendWindow\.timeZone/, '“Time zone”'],
  [/^sendWindow\.(from|to)/, 'Each end of the hours'],
  [/^to /, '“Your number” '],
  [/^name /, '“Campaign name” '],
  [/^rate /, '“Messages a second” '],
  [/^row /, '“Row” '],
  [/^keep /, 'The list of columns to keep '],
  [/^file is not here.*/, 'fairlane no longer has the file. Choose it again.'],
  [/^encoding /, '“Encoding” '],
  [/^sheet /, '“Sheet” '],
  [/^country:/, '“Country”:'],
  [/state country or countryColumn/, 'fill in “Country” or “Country column”'],
  [/^allowRepeat is needed.*/, 'A recent campaign has the same message for over half of these people.'],
  [/ Upload it to \/v1\/media first\./, ' Attach it again.'],
];

export function inFormWords(sentence: string): string {
  return plain(FORM_WORDS.reduce((text, [apiWords, formWords]) => text.replace(apiWords, formWords), sentence));
}

/** Each completes "Those who …". */
export const AUDIENCE_WORDS: Record<Audience, string> = {
  unsent: 'were not sent it',
  failed: 'could not be reached',
  unread: 'have not read it',
  unanswered: 'have not answered',
  replied: 'replied',
};
