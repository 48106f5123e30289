import type { VNode } from 'preact';
import type { Status, TenantStatus } from '../../monitor/schemas/status.js';
import { withQuery } from '../data/api.js';
import { Page } from '../ui/layout.js';
import { Bar } from '../ui/marks.js';
import { Empty } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { figure } from '../words/format.js';

const asPercent = (share: number): string => `${figure(100 * share)}%`;

const COLUMNS: Column<TenantStatus>[] = [
  { title: 'Tenant', cell: ({ name }) => <a href={withQuery('#/messages', { tenant: name })}>{name}</a> },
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
];

export function TenantsPage({ status: { tenants, totals } }: { status: Status }): VNode {
  return (
    <Page title="Tenants" note="Tenants that compete take turns by weight. One with little to send lends its turns.">
      <div class="card">
        {tenants.length > 0 ? (
          <Table label="Tenants" rows={tenants} columns={COLUMNS} keyOf={({ name }) => name} />
        ) : (
          <Empty icon="tenants" title="No tenants yet">
            Add one under <code>tenants</code> in the configuration.
          </Empty>
        )}
      </div>
      {totals.tenants > tenants.length && (
        <small>{`The busiest ${tenants.length} of ${figure(totals.tenants)} tenants.`}</small>
      )}
    </Page>
  );
}
