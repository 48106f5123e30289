import type { VNode } from 'preact';
import { LANES, MESSAGE_STATES } from '../../core/words.js';
import type { MessageView } from '../../features/messages/schemas.js';
import type { Page as Listing } from '../../schema/common.js';
import { type Address, goTo } from '../data/address.js';
import { withQuery } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { useStatus } from '../data/status.js';
import { Input, Select } from '../ui/form.js';
import { Page } from '../ui/layout.js';
import { Badge, LaneName } from '../ui/marks.js';
import { Pager } from '../ui/pager.js';
import { QueryForm } from '../ui/query-form.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { inWords, moment } from '../words/format.js';
import { STATE_TONES, WAITS_FOR } from '../words/names.js';
import { ENDING_REASONS, reasonOf } from '../words/reasons.js';
import { SearchActions } from './actions.js';
import { apiFilters, type Filters, tidied } from './filters.js';

function State({ state, waiting, reason }: MessageView): VNode {
  const why = waiting ? `Waiting for ${WAITS_FOR[waiting.reason]}` : reason && reasonOf(reason).name;
  return (
    <>
      <Badge tone={STATE_TONES[state]} name={state} />
      {why && <small>{why}</small>}
    </>
  );
}

function columnsFor(admin: boolean): (Column<MessageView> | false)[] {
  return [
    { title: 'To', cell: ({ id, to }) => <a href={`#/messages/${id}`}>{to || 'An erased person'}</a> },
    { title: 'State', cell: (message) => <State {...message} /> },
    { title: 'Lane', cell: ({ lane }) => <LaneName lane={lane} /> },
    { title: 'Number', cell: ({ from }) => from },
    admin && { title: 'Tenant', cell: ({ tenant }) => tenant },
    { title: 'Created', kind: 'figure', cell: ({ createdAt }) => moment(createdAt) },
  ];
}

/** A link may name a reason that is not on offer, and the form must still show it. */
const reasonsWith = (applied: string | undefined): string[] => [
  ...new Set([...ENDING_REASONS, ...(applied ? [applied] : [])]),
];

/** It is read when asked, and never polled: a search of millions of rows is the costliest call here. */
export function MessagesPage({ address }: { address: Address }): VNode {
  const { query } = address;
  const status = useStatus();
  const { admin } = status.caller;
  const filters = apiFilters(query, status);
  const found = useResource<Listing<MessageView>>(withQuery('v1/messages', { ...filters, cursor: query.cursor }));

  function search(typed: Filters): void {
    const next = tidied(typed, status);
    const hash = /^msg_\w+$/.test(next.find ?? '') ? `#/messages/${next.find}` : withQuery('#/messages', next);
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
    <Page title="Messages" note={note} actions={<SearchActions filters={filters} />}>
      <QueryForm applied={query} label="Search" onSubmit={search}>
        {(bind) => (
          <>
            <Input
              label="Recipient or id"
              placeholder="A phone number, or a message’s id"
              autocomplete="off"
              {...bind('find')}
            />
            <Select label="State" blank="Any" options={MESSAGE_STATES} nameOf={inWords} {...bind('state')} />
            <Select
              label="Reason"
              blank="Any"
              options={reasonsWith(query.reason)}
              nameOf={(each) => reasonOf(each).name}
              {...bind('reason')}
            />
            <Select label="Lane" blank="Any" options={LANES} nameOf={inWords} {...bind('lane')} />
            <Input label="Number" placeholder="Any of yours" autocomplete="off" {...bind('from')} />
            {admin && <Input label="Tenant" placeholder="Any" autocomplete="off" {...bind('tenant')} />}
            <Input label="Since" type="datetime-local" {...bind('since')} />
          </>
        )}
      </QueryForm>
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
            <div class="heading">
              <small>As of {moment(found.readAtMs as number)}. Search again for the latest.</small>
              <Pager address={address} next={next} />
            </div>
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
        : 'Try fewer filters, or the phone number with its country code.'}
    </Empty>
  ) : (
    <Empty icon="messages" title="No messages yet">
      They come from <code>POST /v1/messages</code>, or from a <a href="#/campaigns">campaign</a>.
    </Empty>
  );
}
