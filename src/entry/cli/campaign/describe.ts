import { doneOf } from '../../../features/campaigns/progress.js';
import type { CampaignReview, CampaignView, Forecast, RecipientReport } from '../../../features/campaigns/schemas.js';
import type { MessageView } from '../../../features/messages/schemas.js';
import type { Preview } from '../../../whatsapp/preview.js';
import { bar, count, duration } from '../output/figures.js';
import { table } from '../output/table.js';
import { type Line, styled } from '../output/text.js';

const PROBLEMS_SHOWN = 20;

const LIMITS: Record<NonNullable<Forecast['limitedBy']>, string> = {
  number_rate: 'limited by the number’s rate',
  provider_throttle: 'slowed by the provider',
  account_rate: 'limited by the account’s rate',
  quota: 'limited by its own rate or the tenant’s quota',
  daily_limit: 'limited by the account’s daily limit',
  send_window: 'limited by the send window',
  held: 'held: `fairlane status` says why',
  paused: 'paused',
};

/** The API names its options in camel case, and here they are flags. */
export function withFlags(message: string): string {
  return message
    .replace(/\b(phone|country|timeZone)Column\b/g, (name) => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`)
    .replace('state country', 'give --country')
    .replace('state its encoding', 'give --encoding')
    .replace('allowRepeat', '--allow-repeat')
    .replace(/^keep /, '--keep ');
}

function tally(amounts: Record<string, number>): string {
  const present = Object.entries(amounts).filter(([, amount]) => amount > 0);
  return present.map(([name, amount]) => `${count(amount)} ${name}`).join(', ');
}

export function describeFile(report: RecipientReport, withSamples: boolean): Line[] {
  const { added, duplicates, rejected, problems, samples, obstacles = [] } = report;
  const shown = problems.slice(0, PROBLEMS_SHOWN);
  return [
    styled('bold', `Recipients: ${count(added)}. Duplicates: ${count(duplicates)}. Rejected: ${count(rejected)}.`),
    ...(added > 0 ? [`By country: ${tally(report.byCountry)}.`] : []),
    ...report.notes.map((note) => styled('dim', note)),
    ...shown.map(({ row, column, message }) => [
      styled('yellow', `Row ${row}${column && `, ${column}`}: `),
      withFlags(message),
    ]),
    ...(rejected > shown.length ? [`And ${count(rejected - shown.length)} more. --json lists up to 1,000.`] : []),
    ...(withSamples ? samples : []).flatMap(({ row, to, content, preview }) => [
      styled('cyan', `Row ${row}, to ${to}:`),
      ...(preview ? wordingOf(preview) : [JSON.stringify(content)]).map((line) => `  ${line}`),
    ]),
    ...(report.review ? describeReview(report.review) : describeForecast(report.forecast)),
    ...obstacles.map((obstacle) => styled('red', `It could not start: ${obstacle}`)),
  ];
}

function wordingOf({ header, body, footer, buttons }: Preview): string[] {
  const attachment = header && [header.format, header.text, header.link].filter(Boolean).join(' ');
  return [
    header && (header.format === 'text' ? header.text : `(${attachment})`),
    body,
    footer,
    ...buttons.map(({ text, detail }) => `[${text}]${detail ? ` ${detail}` : ''}`),
  ].flatMap((part) => (part ? part.split('\n') : []));
}

function describeReview({ recipients, leftOut, startsAt, forecast, billed, warnings }: CampaignReview): Line[] {
  const skipped = tally({ 'opted out': leftOut.opted_out, 'messaged too recently': leftOut.frequency_cap });
  return [
    ...(skipped ? [`It would go to ${count(recipients)}, and skip ${skipped}.`] : []),
    ...(billed.total > 0
      ? [`Billed${billed.category ? ` as ${billed.category}` : ''}: ${tally(billed.byCountry)}.`]
      : []),
    ...(startsAt ? [`It would start at ${startsAt}.`] : []),
    ...describeForecast({ ...forecast, willExpire: 0 }),
    ...warnings.map(({ message }) => styled('yellow', message)),
  ];
}

function describeForecast({ finishesAt, willExpire, limitedBy }: Forecast): Line[] {
  if (limitedBy === null) return [];
  const end =
    finishesAt && `ends in ${duration(Math.max(1000, Date.parse(finishesAt) - Date.now()))}, at ${finishesAt}`;
  return [
    `Forecast: ${end ? `${end}, ` : ''}${LIMITS[limitedBy]}.`,
    ...(willExpire > 0 ? [styled('yellow', `${count(willExpire)} rows will expire before their turn.`)] : []),
  ];
}

export function describeCampaign(campaign: CampaignView): Line[] {
  const { id, name, state, total, counts, reasons, pause, sendAt, engagement, heldForQuality } = campaign;
  const answers = tally({ replied: engagement.replied, clicked: engagement.clicked, 'opted out': engagement.optedOut });
  return [
    [styled('bold', `${id} ${name}`), ` is ${state}${state === 'scheduled' ? ` for ${sendAt}` : ''}.`],
    `${count(doneOf(campaign))} of ${count(total)} done${total > 0 ? `: ${tally(counts)}` : ''}.`,
    ...(tally(reasons) ? [`Failed or skipped: ${tally(reasons)}.`] : []),
    ...(answers ? [`Since then: ${answers}.`] : []),
    ...(heldForQuality > 0
      ? [styled('yellow', `The provider holds ${count(heldForQuality)} while it assesses the template.`)]
      : []),
    ...(campaign.pausedBy === 'admin' ? ['The admin paused it, and only the admin can resume it.'] : []),
    ...(pause ? [styled('red', `Paused for ${pause.cause}: ${pause.message}`)] : []),
    ...describeForecast(campaign.forecast).slice(state === 'paused' ? 1 : 0),
  ];
}

export function describeTest({ id, to, state, reason }: MessageView): Line {
  return `The test to ${to} is ${state}${reason ? ` (${reason})` : ''}: ${id}. Nobody else was sent anything.`;
}

/** `rate` is in rows a second. */
export function describeProgress(campaign: CampaignView, rate: number | undefined): Line[] {
  const { total, counts, forecast } = campaign;
  const done = doneOf(campaign);
  // The forecast knows of windows and limits, and the pace so far knows of a slow provider. The later one is right.
  const leftMs =
    forecast.finishesAt &&
    Math.max(Date.parse(forecast.finishesAt) - Date.now(), rate ? ((total - done) / rate) * 1000 : 0);
  const facts = [
    `${count(done)} of ${count(total)}`,
    rate !== undefined && `${rate < 10 ? rate.toFixed(1) : count(rate)}/s`,
    leftMs && `${duration(leftMs)} left`,
  ];
  const limit = forecast.limitedBy ? `; ${LIMITS[forecast.limitedBy]}` : '';
  return [[...bar(done, total), `  ${facts.filter(Boolean).join('  ')}`], styled('dim', tally(counts) + limit)];
}

export function describeList(campaigns: CampaignView[]): Line[] {
  const rows = campaigns.map((campaign) => {
    const { id, name, tenant, from, state, total, counts, createdAt } = campaign;
    const figures = [total, doneOf(campaign), counts.delivered + counts.read, counts.failed].map(count);
    return [id, name, tenant, from, state, ...figures, createdAt];
  });
  const headings = ['id', 'name', 'tenant', 'from', 'state', 'rows', 'done', 'delivered', 'failed', 'created'];
  return rows.length === 0 ? ['There are no campaigns.'] : table(rows, headings);
}
