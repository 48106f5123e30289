import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type Audience, STATE_TAKEN_OVER } from '../../core/campaign-audience.js';
import type { CampaignView, RetriedCampaign } from '../../features/campaigns/schemas.js';
import { mayRetryLater, UNREACHABLE_REASONS } from '../../whatsapp/errors.js';
import { announce } from '../data/announcements.js';
import { withQuery } from '../data/api.js';
import { Confirm } from '../ui/confirm.js';
import { ActionButton, Select } from '../ui/form.js';
import { Card } from '../ui/layout.js';
import { counted, sum } from '../words/format.js';
import { order } from './data.js';
import { AUDIENCE_WORDS } from './words.js';

export function Retry(campaign: CampaignView): VNode | null {
  const { state, counts, reasons } = campaign;
  const mendable = sum(Object.entries(reasons).map(([reason, count]) => (mayRetryLater(reason) ? count : 0)));
  if (state === 'cancelled' || mendable + counts.unknown === 0) return null;

  async function retry(includeUnknown: boolean): Promise<void> {
    const { requeued } = await order<RetriedCampaign>(campaign, 'retry', { includeUnknown });
    const none = 'Nothing was queued: they have been retried already, or a follow-up has taken them over.';
    announce(requeued > 0 ? `Queued again: ${counted(requeued, 'message')}.` : none);
  }

  return (
    <div class="row">
      {mendable > 0 && <ActionButton does={() => retry(false)}>Retry {counted(mendable, 'message')}</ActionButton>}
      {counts.unknown > 0 && (
        <Confirm
          label="Retry, with the unknown ones"
          question="Send the unknown ones again?"
          answer="Send them again"
          onConfirm={() => retry(true)}
        >
          {counted(counts.unknown, 'message')} may have arrived, so some people may get it twice.
        </Confirm>
      )}
    </div>
  );
}

export function FollowUp({ id, finishedAt, counts, reasons, funnel, engagement }: CampaignView): VNode | null {
  // In the order in which they are offered.
  const atMost: Record<Audience, number> = {
    unsent: counts.skipped,
    unanswered: funnel.sent - engagement.replied,
    unread: funnel.sent - funnel.read,
    replied: engagement.replied,
    failed: counts.failed - sum(UNREACHABLE_REASONS.map((reason) => reasons[reason] ?? 0)),
  };
  const audiences = (Object.keys(atMost) as Audience[]).filter(
    (each) => atMost[each] > 0 && (finishedAt || !STATE_TAKEN_OVER[each]),
  );
  const [chosen, setChosen] = useState('');
  const who = audiences.find((each) => each === chosen) ?? audiences[0];
  if (!who) return null;
  const note = finishedAt
    ? 'A new campaign for some of these people. You review it before it goes.'
    : 'To mend a mistake, cancel this campaign, then follow up those who were not sent it.';
  return (
    <Card title="Follow up" note={note}>
      <div class="stack tight">
        <Select
          label="Those who"
          options={audiences}
          nameOf={(each) => AUDIENCE_WORDS[each as Audience]}
          value={who}
          onValue={setChosen}
        />
        <a class="button" href={withQuery('#/campaigns/new', { source: id, who })}>
          Write a follow-up
        </a>
      </div>
    </Card>
  );
}
