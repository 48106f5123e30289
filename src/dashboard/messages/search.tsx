import type { VNode } from 'preact';
import type { MessageView } from '../../features/messages/schemas.js';
import type { Page as Listing } from '../../schema/common.js';
import { type Address, goTo } from '../data/address.js';
import { withQuery } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { Page } from '../ui/layout.js';
import { Badge, LaneName } from '../ui/marks.js';
import { Pager } from '../ui/pager.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { inWords, moment } from '../words/format.js';
import { STATE_TONES, WAITS_FOR } from '../words/names.js';
import { FilterForm, type Filters } from './filters.js';

function State({ state, waiting, reason }: MessageView): VNode {
  const why = waiting ? `Waiting for ${WAITS_FOR[waiting.reason]}` : reason && inWords(reason);
  return (
    <>
      <Badge tone={STATE_TONES[state]} name={state} />
      {why && <small>{why}</small>}
    </>
  );
}

function columnsFor(admin: boolean): (Column<MessageView> | false)[] {
  return [
    { title: 'To', cell: ({ id, to }) => <a href={`#/messages/${id}`}>{to}</a> },
    { title: 'State', cell: (message) => <State {...message} /> },
    { title: 'Lane', cell: ({ lane }) => <LaneName lane={lane} /> },
    { title: 'Number', cell: ({ from }) => from },
    admin && { title: 'Tenant', cell: ({ tenant }) => tenant },
    { title: 'Created', kind: 'figure', cell: ({ createdAt }) => moment(createdAt) },
  ];
}

function pathOf({ find = '', ...filters }: Filters): string {
  return withQuery('v1/messages', { ...filters, [find.startsWith('wamid.') ? 'providerId' : 'to']: find });
}

/** It is read when asked, and never polled: a search of millions of rows is the costliest call here. */
export function MessagesPage({ address, admin }: { address: Address; admin: boolean }): VNode {
  const { query } = address;
  const found = useResource<Listing<MessageView>>(pathOf(query));

  function search(typed: Filters): void {
    const find = typed.find?.trim() ?? '';
    const hash = /^msg_\w+$/.test(find)
      ? `#/messages/${find}`
      : withQuery('#/messages', { ...typed, find, cursor: '' });
    if (hash === location.hash) found.reload();
    else goTo(hash);
  }

  const note = query.campaign ? (
    <>
      Of <a href={`#/campaigns/${query.campaign}`}>one campaign</a>. <a href="#/messages">Search all messages</a>
    </>
  ) : (
    'Newest first. Open one to see what it waited for, and why.'
  );
  return (
    <Page title="Messages" note={note}>
      <FilterForm applied={query} admin={admin} onSearch={search} />
      <Loaded from={found}>
        {({ data, next }) => (
          <>
            <div class="card">
              {data.length > 0 ? (
                <Table label="Messages" rows={data} columns={columnsFor(admin)} keyOf={({ id }) => id} />
              ) : (
                <NoneFound isFiltered={Object.keys(query).length > 0} hasOlder={next !== null} />
              )}
            </div>
            <Pager address={address} next={next} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function NoneFound({ isFiltered, hasOlder }: { isFiltered: boolean; hasOlder: boolean }): VNode {
  return isFiltered ? (
    <Empty icon="search" title="No messages match">
      {hasOlder
        ? 'Older messages have not been searched yet.'
        : 'Try fewer filters. A phone number needs its country code.'}
    </Empty>
  ) : (
    <Empty icon="messages" title="No messages yet">
      Send one with <code>POST /v1/messages</code>, or <a href="#/campaigns/new">start a campaign</a>.
    </Empty>
  );
}
