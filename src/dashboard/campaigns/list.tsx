import type { VNode } from 'preact';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import type { Page as Listing } from '../../schema/common.js';
import type { Address } from '../data/address.js';
import { withQuery } from '../data/api.js';
import { Page } from '../ui/layout.js';
import { Pager } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { moment } from '../words/format.js';
import { useCampaignResource } from './data.js';
import { Progress, StateBadge } from './progress.js';

function columnsFor(admin: boolean): (Column<CampaignView> | false)[] {
  return [
    { title: 'Campaign', cell: ({ id, name }) => <a href={`#/campaigns/${id}`}>{name}</a> },
    { title: 'State', cell: (campaign) => <StateBadge campaign={campaign} /> },
    { title: 'Number', cell: ({ from }) => from },
    admin && { title: 'Tenant', cell: ({ tenant }) => tenant },
    { title: 'Progress', kind: 'wide', cell: (campaign) => <Progress campaign={campaign} /> },
    { title: 'Created', kind: 'figure', cell: ({ createdAt }) => moment(createdAt) },
  ];
}

export function CampaignsPage({ address, admin }: { address: Address; admin: boolean }): VNode {
  const path = withQuery('v1/campaigns', { limit: '20', cursor: address.query.cursor });
  const create = (
    <a class="button primary" href="#/campaigns/new">
      New campaign
    </a>
  );
  return (
    <Page title="Campaigns" note="They go in the bulk lane, and give way to replies." actions={create}>
      <Loaded from={useCampaignResource<Listing<CampaignView>>(path)}>
        {({ data, next }) => (
          <>
            <div class="card">
              {data.length > 0 ? (
                <Table label="Campaigns" rows={data} columns={columnsFor(admin)} keyOf={({ id }) => id} />
              ) : (
                <Empty icon="campaigns" title="No campaigns yet">
                  Bring a spreadsheet of recipients and the name of an approved template. You see every problem before
                  anything is sent.
                </Empty>
              )}
            </div>
            <Pager address={address} next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
