import type { VNode } from 'preact';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { goTo } from '../data/address.js';
import { download, remove } from '../data/api.js';
import { useStatus } from '../data/status.js';
import { Confirm } from '../ui/confirm.js';
import { ActionButton } from '../ui/form.js';
import { counted, inWords } from '../words/format.js';
import { order } from './data.js';
import { forgetPlan } from './new/plan.js';

export function ReportButton({ id, name }: CampaignView): VNode {
  return (
    <ActionButton does={() => download(`v1/campaigns/${id}/report.csv?rows=all`, `${name}.csv`)}>
      Download report
    </ActionButton>
  );
}

/** For a campaign that has started and has not ended. */
export function SendingControls(campaign: CampaignView): VNode {
  const { state, counts, pausedBy } = campaign;
  const { admin } = useStatus().caller;
  const next = state === 'paused' ? 'resume' : 'pause';
  return (
    <>
      <Confirm
        label="Cancel"
        question="Cancel this campaign?"
        answer="Cancel campaign"
        onConfirm={() => order(campaign, 'cancel')}
      >
        {counted(counts.queued, 'queued message')} will be skipped. This cannot be undone.
      </Confirm>
      {(admin || pausedBy !== 'admin') && (
        <ActionButton look="primary" does={() => order(campaign, next)}>
          {inWords(next)}
        </ActionButton>
      )}
    </>
  );
}

export function DeleteButton({ id }: { id: string }): VNode {
  async function deleteDraft(): Promise<void> {
    await remove(`v1/campaigns/${id}`);
    forgetPlan(id);
    goTo('#/campaigns');
  }
  return (
    <Confirm label="Delete" question="Delete this draft?" answer="Delete draft" onConfirm={deleteDraft}>
      Nothing has been sent from it. This cannot be undone.
    </Confirm>
  );
}
