import type { VNode } from 'preact';
import { useCampaignsUnderWay } from '../campaigns/data.js';
import { Progress, StateBadge } from '../campaigns/progress.js';
import { UnlessReadOnly } from '../ui/form.js';
import { Card } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';

const SHOWN = 3;

export function ActiveCampaigns(): VNode {
  return (
    <Card title="Campaigns under way" actions={<a href="#/campaigns">All campaigns</a>}>
      <Loaded from={useCampaignsUnderWay(SHOWN)}>
        {(campaigns) =>
          campaigns.length === 0 ? (
            <p class="muted">
              None just now.{' '}
              <UnlessReadOnly>
                <a href="#/campaigns/new">Start one from a spreadsheet.</a>
              </UnlessReadOnly>
            </p>
          ) : (
            campaigns.map((campaign) => (
              <div key={campaign.id} class="stack tight">
                <div class="heading">
                  <a href={`#/campaigns/${campaign.id}`}>{campaign.name}</a>
                  <StateBadge campaign={campaign} />
                </div>
                <Progress campaign={campaign} />
              </div>
            ))
          )
        }
      </Loaded>
    </Card>
  );
}
