import type { VNode } from 'preact';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import type { Action } from '../data/action.js';
import { download } from '../data/api.js';
import { Confirm } from '../ui/confirm.js';
import { ActionButton } from '../ui/form.js';
import { counted, inWords } from '../words/format.js';
import { type Order, order } from './data.js';

/** What the main button does. A campaign with none has ended. */
const NEXT_ORDERS: Partial<Record<CampaignView['state'], Order>> = {
  draft: 'start',
  scheduled: 'pause',
  running: 'pause',
  paused: 'resume',
};

export function Controls({ campaign, action }: { campaign: CampaignView; action: Action }): VNode {
  const { id, name, state, counts } = campaign;
  const next = NEXT_ORDERS[state];
  return (
    <div class="row">
      <ActionButton action={action} does={() => download(`v1/campaigns/${id}/report.csv`, `${name}.csv`)}>
        Download report
      </ActionButton>
      {next && (
        <>
          <Confirm
            label="Cancel"
            question="Cancel this campaign?"
            answer="Cancel campaign"
            onConfirm={() => action.run(() => order(campaign, 'cancel'))}
          >
            {counted(counts.queued, 'queued message')} will be skipped. This cannot be undone.
          </Confirm>
          <ActionButton action={action} look="primary" does={() => order(campaign, next)}>
            {inWords(next)}
          </ActionButton>
        </>
      )}
    </div>
  );
}
