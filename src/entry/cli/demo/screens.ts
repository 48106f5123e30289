import { sum } from '../../../core/collections.js';
import type { CampaignView } from '../../../features/campaigns/schemas.js';
import { bar, count, duration } from '../output/figures.js';
import { inLaneColour } from '../output/lanes.js';
import { table } from '../output/table.js';
import { type Line, styled } from '../output/text.js';
import { CAMPAIGN_SIZE, NUMBER, PROVIDER_LATENCY_MS } from './scenario.js';
import type { TimedArrival, TrafficWaits } from './stopwatch.js';

const RECENT_ARRIVALS = 5;

export interface Summary {
  elapsedMs: number;
  campaign: Pick<CampaignView, 'state' | 'total'> & { sent: number };
  provider: { rate: number; sentPerSecond: number; throttled: number };
  urgent: TrafficWaits[];
  /** Replies and codes that had not reached the mock, and so are in no tally. */
  stillWaiting: number;
}

export function introduction(dashboardUrl: string): Line[] {
  return [
    '',
    styled('bold', 'fairlane demo'),
    `Three tenants share one number at ${NUMBER.rate} messages a second. The shop has just`,
    `started a campaign to ${count(CAMPAIGN_SIZE)} people, and customers keep writing in.`,
    styled('dim', `The provider is a local mock that answers in ${PROVIDER_LATENCY_MS} ms. All the rest is real.`),
    '',
    'Open the dashboard to send a reply, pause the campaign or cause throttling:',
    styled('cyan', dashboardUrl),
    '',
  ];
}

export function progress(summary: Summary, arrivals: TimedArrival[], ending: string): Line[] {
  const recent = arrivals
    .slice(-RECENT_ARRIVALS)
    .map(({ workload, question, waitMs, ahead }) => [
      `${workload.tenant.padEnd(8)}${(question ? `“${question}”` : 'a login code').padEnd(29)}`,
      inLaneColour(workload.lane, `left in ${duration(waitMs).padStart(6)}`),
      styled('dim', `, ahead of ${count(ahead)}`),
    ]);
  return [campaignLine(summary), '', ...waitsTable(summary), '', ...recent, '', styled('dim', ending)];
}

export function logLine({ elapsedMs, campaign, urgent }: Summary): Line {
  const messages = sum(urgent, (tally) => tally.messages);
  return `${duration(elapsedMs)}: ${count(campaign.sent)} of the campaign sent, and ${count(messages)} replies and codes`;
}

export function conclusion(summary: Summary): Line[] {
  const { elapsedMs, provider, stillWaiting } = summary;
  return [
    campaignLine(summary),
    '',
    styled('bold', 'What the replies and codes waited'),
    ...waitsTable(summary),
    ...(stillWaiting > 0
      ? [styled('yellow', `Still waiting at the end, and not counted: ${count(stillWaiting)}.`)]
      : []),
    '',
    `In ${duration(elapsedMs)} the number sent ${count(provider.sentPerSecond)} a second. Sends throttled: ${count(provider.throttled)}.`,
    styled('dim', 'Waits are measured from the call to the arrival at the mock.'),
    styled('dim', '* Computed, not run: the median of the backlog ahead, divided by the rate.'),
    '',
    ['Next: ', styled('cyan', 'fairlane init --mock'), ' sets up a daemon of your own.'],
  ];
}

function campaignLine({ campaign: { sent, total, state }, provider }: Summary): Line {
  const remark = provider.rate < NUMBER.rate ? `${state}, throttled` : state;
  const said = styled(remark === 'running' ? 'dim' : 'yellow', remark);
  return ['Campaign  ', ...bar(sent, total), `  ${count(sent)} of ${count(total)}  `, said];
}

function waitsTable({ urgent }: Summary): Line[] {
  const rows = urgent.map(({ tenant, lane, what, messages, measured, computedFifo }) => {
    const shown = (ms: number): string => (messages > 0 ? duration(ms) : '-');
    return [
      `${tenant} ${what}`,
      inLaneColour(lane),
      count(messages),
      styled('bold', shown(measured.p50Ms)),
      shown(measured.maxMs),
      styled('yellow', shown(computedFifo.p50Ms)),
    ];
  });
  return table(rows, ['', 'lane', 'sent', 'median', 'longest', 'first-in-first-out*']);
}
