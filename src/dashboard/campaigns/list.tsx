import type { VNode } from 'preact';
import { CAMPAIGN_STATES } from '../../core/words.js';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import type { Status } from '../../monitor/schemas/status.js';
import { type Address, goTo } from '../data/address.js';
import { withQuery } from '../data/api.js';
import { Input, Select, UnlessReadOnly } from '../ui/form.js';
import { Page } from '../ui/layout.js';
import { Pager } from '../ui/pager.js';
import { QueryForm } from '../ui/query-form.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { inWords, moment } from '../words/format.js';
import { useCampaigns } from './data.js';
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

interface ListProps {
  address: Address;
  caller: Status['caller'];
}

export function CampaignsPage({ address, caller }: ListProps): VNode {
  const { search, state, from, tenant, cursor } = address.query;
  const filters = { search, state, from, tenant };
  const isFiltered = Object.values(filters).some(Boolean);
  const create = (
    <UnlessReadOnly>
      <a class="button primary" href="#/campaigns/new">
        New campaign
      </a>
    </UnlessReadOnly>
  );
  return (
    <Page title="Campaigns" note="They go in the bulk lane, and give way to replies." actions={create}>
      <Filters address={address} caller={caller} />
      <Loaded from={useCampaigns({ ...filters, cursor, limit: '20' })}>
        {({ data, next }) => (
          <>
            <div class="card">
              {data.length > 0 ? (
                <Table label="Campaigns" rows={data} columns={columnsFor(caller.admin)} keyOf={({ id }) => id} />
              ) : isFiltered ? (
                <Empty icon="search" title="No campaigns match">
                  Try part of the name, or fewer filters.
                </Empty>
              ) : (
                <Empty icon="campaigns" title="No campaigns yet">
                  Bring a spreadsheet of recipients, and choose a template. You see the message and every problem before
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

function Filters({ address, caller }: ListProps): VNode {
  const apply = (typed: Address['query']): void =>
    goTo(withQuery('#/campaigns', { ...typed, search: typed.search?.trim(), cursor: null }));
  return (
    <QueryForm applied={address.query} label="Search" onSubmit={apply}>
      {(bind) => (
        <>
          <Input type="search" label="Name or id" maxLength={200} {...bind('search')} />
          <Select label="State" blank="Any" options={CAMPAIGN_STATES} nameOf={inWords} {...bind('state')} />
          <Select label="Number" blank="Any" options={caller.numbers.map(({ name }) => name)} {...bind('from')} />
          {caller.admin && <Input label="Tenant" placeholder="Any" {...bind('tenant')} />}
        </>
      )}
    </QueryForm>
  );
}
