import type { VNode } from 'preact';
import { doneOf, takenOf } from '../../features/campaigns/progress.js';
import type { CampaignView, Forecast } from '../../features/campaigns/schemas.js';
import { Badge, Bar, type Part } from '../ui/marks.js';
import { Notice } from '../ui/states.js';
import { counted, figure, percent } from '../words/format.js';
import { CAMPAIGN_TONES, outlookOf } from './words.js';

interface Props {
  campaign: CampaignView;
}

export function partsOf(campaign: CampaignView): Part[] {
  const { failed, unknown, skipped } = campaign.counts;
  return [
    { name: 'Taken by the provider', value: takenOf(campaign), color: 'bulk' },
    { name: 'Failed', value: failed, color: 'bad' },
    { name: 'Unknown', value: unknown, color: 'warn' },
    { name: 'Skipped', value: skipped, color: 'faint' },
  ];
}

export function StateBadge({ campaign: { state } }: Props): VNode {
  return <Badge tone={CAMPAIGN_TONES[state]} name={state} />;
}

export function Progress({ campaign }: Props): VNode {
  const { total } = campaign;
  const done = doneOf(campaign);
  return (
    <>
      <Bar parts={partsOf(campaign)} total={total} format={figure} />
      <small>
        {[`${figure(done)} of ${figure(total)} (${percent(done, total)})`, outlookOf(campaign)]
          .filter(Boolean)
          .join(' · ')}
      </small>
    </>
  );
}

export function ExpiryWarning({ forecast: { willExpire } }: { forecast: Forecast }): VNode | null {
  if (willExpire === 0) return null;
  return (
    <Notice tone="warn" title={`At this pace, ${counted(willExpire, 'message')} will expire before being sent.`} />
  );
}
