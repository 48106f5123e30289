import type { VNode } from 'preact';
import type { Status, TenantStatus } from '../../monitor/schemas/status.js';
import { goTo } from '../data/address.js';
import { useStatus } from '../data/status.js';
import { FailedShare } from '../numbers/failures.js';
import { isPaused, PauseButton } from '../pauses/buttons.js';
import { Input } from '../ui/form.js';
import { Page } from '../ui/layout.js';
import { Badge, Bar } from '../ui/marks.js';
import { QueryForm } from '../ui/query-form.js';
import { Empty } from '../ui/states.js';
import { byName, type Column, Table } from '../ui/table.js';
import { figure } from '../words/format.js';

const asPercent = (share: number): string => `${figure(100 * share)}%`;

function Name({ tenant }: { tenant: string }): VNode {
  return (
    <>
      <a href={`#/tenants/${tenant}`}>{tenant}</a>{' '}
      {isPaused(useStatus(), { tenant }) && <Badge tone="warn" name="paused" />}
    </>
  );
}

const COLUMNS: Column<TenantStatus>[] = [
  { title: 'Tenant', cell: ({ name }) => <Name tenant={name} /> },
  {
    title: 'Share of all sending',
    kind: 'wide',
    cell: ({ share }) => (
      <>
        <Bar parts={[{ name: 'Share', value: share ?? 0, color: 'info' }]} total={1} format={asPercent} />
        <small>{asPercent(share ?? 0)}</small>
      </>
    ),
  },
  { title: 'Weight', kind: 'figure', cell: ({ weight }) => weight },
  { title: 'Sending', kind: 'figure', cell: ({ sentPerSecond }) => `${figure(sentPerSecond)}/s` },
  { title: 'Queued', kind: 'figure', cell: ({ queued }) => figure(queued) },
  {
    title: 'Failed',
    kind: 'figure',
    cell: ({ name, failures }) => <FailedShare of={failures} filters={{ tenant: name }} />,
  },
  { title: 'Action', kind: 'action', cell: ({ name }) => <PauseButton tenant={name} /> },
];

export function TenantsPage({ status: { tenants, totals } }: { status: Status }): VNode {
  return (
    <Page title="Tenants" note="Tenants that compete take turns by weight. Open one for its keys.">
      <div class="card">
        {tenants.length > 0 ? (
          <Table label="Tenants" rows={byName(tenants)} columns={COLUMNS} keyOf={({ name }) => name} />
        ) : (
          <Empty icon="tenants" title="No tenants yet">
            Add one under <code>tenants</code> in the configuration.
          </Empty>
        )}
      </div>
      {totals.tenants > tenants.length && (
        <>
          <small>{`${tenants.length} of ${figure(totals.tenants)} tenants: those that are failing, and the busiest.`}</small>
          <QueryForm applied={{}} label="Open" onSubmit={({ name }) => goTo(`#/tenants/${name?.trim()}`)}>
            {(bind) => <Input label="Another tenant" required {...bind('name')} />}
          </QueryForm>
        </>
      )}
    </Page>
  );
}
