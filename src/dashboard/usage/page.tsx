import type { VNode } from 'preact';
import type { UsageRow } from '../../features/usage/schemas.js';
import { type Address, goTo } from '../data/address.js';
import { download, withQuery } from '../data/api.js';
import { useResource } from '../data/resource.js';
import { useStatus } from '../data/status.js';
import { ActionButton, Input, Select } from '../ui/form.js';
import { Card, Page } from '../ui/layout.js';
import { QueryForm } from '../ui/query-form.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { countryName, figure, inWords, sum } from '../words/format.js';
import { UsageChart } from './chart.js';
import { daysOf, monthName, monthsUpTo } from './period.js';
import { type Total, totalsBy } from './totals.js';

const EVERY_MS = 60_000;
const ROWS_SHOWN = 10;

export function UsagePage({ address: { query } }: { address: Address }): VNode {
  const { at, caller } = useStatus();
  const months = monthsUpTo(at);
  const days = daysOf(
    months.find((month) => month === query.month),
    at,
  );
  const filters = { since: days[0], until: days.at(-1), tenant: query.tenant, number: query.number };
  const save = (): Promise<void> =>
    download(withQuery('v1/usage.csv', filters), `usage-${filters.since}-to-${filters.until}.csv`);
  return (
    <Page
      title="Usage"
      note="Messages that the provider has priced, by the day in UTC on which they were sent."
      actions={<ActionButton does={save}>Download CSV</ActionButton>}
    >
      <QueryForm applied={query} label="Show" onSubmit={(typed) => goTo(withQuery('#/usage', typed))}>
        {(bind) => (
          <>
            <Select label="Period" blank="The last 30 days" options={months} nameOf={monthName} {...bind('month')} />
            <Input label="Number" placeholder="Any" {...bind('number')} />
            {caller.admin && <Input label="Tenant" placeholder="Any" {...bind('tenant')} />}
          </>
        )}
      </QueryForm>
      <Loaded from={useResource<{ data: UsageRow[] }>(withQuery('v1/usage', filters), () => EVERY_MS)}>
        {({ data }) => <Report days={days} rows={data} admin={caller.admin} />}
      </Loaded>
    </Page>
  );
}

function Report({ days, rows, admin }: { days: string[]; rows: UsageRow[]; admin: boolean }): VNode {
  if (rows.length === 0) {
    return (
      <div class="card">
        <Empty icon="usage" title="No usage in this period">
          A message counts once the provider’s webhook has given its price.
        </Empty>
      </div>
    );
  }
  return (
    <>
      <Card title="Messages a day">
        <p class="headline">
          {figure(sum(rows.map(({ billable }) => billable)))}{' '}
          <small>billable, of {figure(sum(rows.map(({ messages }) => messages)))}</small>
        </p>
        <UsageChart days={days} rows={rows} />
      </Card>
      <div class="grid">
        <Totals title="Category" totals={totalsBy('category', rows)} nameOf={inWords} />
        <Totals
          title="Country"
          totals={totalsBy('country', rows)}
          nameOf={(code) => countryName(code) ?? 'Not known'}
        />
        {admin && <Totals title="Tenant" totals={totalsBy('tenant', rows)} nameOf={String} />}
        <Totals title="Number" totals={totalsBy('number', rows)} nameOf={String} />
      </div>
    </>
  );
}

function Totals({ title, totals, nameOf }: { title: string; totals: Total[]; nameOf(name: string): string }): VNode {
  const heading = `By ${title.toLowerCase()}`;
  const note = totals.length > ROWS_SHOWN && `The largest ${ROWS_SHOWN} of ${figure(totals.length)}. The CSV has all.`;
  return (
    <Card title={heading} note={note}>
      <Table
        label={heading}
        rows={totals.slice(0, ROWS_SHOWN)}
        keyOf={({ name }) => name}
        columns={[
          { title, cell: ({ name }) => nameOf(name) },
          { title: 'Messages', kind: 'figure', cell: ({ messages }) => figure(messages) },
          { title: 'Billable', kind: 'figure', cell: ({ billable }) => figure(billable) },
        ]}
      />
    </Card>
  );
}
