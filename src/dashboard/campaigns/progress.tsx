import type { VNode } from 'preact';
import { takenOf } from '../../features/campaigns/progress.js';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { Badge, Bar, type Part } from '../ui/marks.js';
import { figure } from '../words/format.js';
import { CAMPAIGN_TONES, outlookOf } from './words.js';

interface Props {
  campaign: CampaignView;
}

export function partsOf(campaign: CampaignView): Part[] {
  const { failed, unknown, skipped } = campaign.counts;
  return [
    { name: 'Sent', value: takenOf(campaign), color: 'bulk' },
    { name: 'Failed', value: failed, color: 'bad' },
    { name: 'Unknown', value: unknown, color: 'warn' },
    { name: 'Skipped', value: skipped, color: 'faint' },
  ];
}

/** Most of the rows that have been tried have failed. */
export function isFailing(campaign: CampaignView): boolean {
  return campaign.counts.failed > takenOf(campaign);
}

export function StateBadge({ campaign }: Props): VNode {
  const { state } = campaign;
  return <Badge tone={isFailing(campaign) ? 'bad' : CAMPAIGN_TONES[state]} name={state} />;
}

export function Progress({ campaign }: Props): VNode {
  const { total } = campaign;
  const parts = partsOf(campaign);
  const [, ...others] = parts;
  const facts = [
    `${figure(takenOf(campaign))} of ${figure(total)} sent`,
    ...others.map(({ name, value }) => value > 0 && `${figure(value)} ${name.toLowerCase()}`),
    outlookOf(campaign),
  ];
  return (
    <>
      <Bar parts={parts} total={total} format={figure} />
      <small>{facts.filter(Boolean).join(' · ')}</small>
    </>
  );
}
