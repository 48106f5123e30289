import type { VNode } from 'preact';
import type { NumberStatus } from '../../monitor/schemas/status.js';
import { withQuery } from '../data/api.js';
import { Badge, Bar } from '../ui/marks.js';
import { Empty } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { figure, inWords } from '../words/format.js';

function Condition({ holds, limit, rate, used }: NumberStatus): VNode {
  if (holds.length > 0) {
    return (
      <>
        <Badge tone="bad" name="held" />
        <small>{holds.map(({ cause }) => inWords(cause)).join(', ')}</small>
      </>
    );
  }
  if (limit < rate) return <Badge tone="warn" name={`Throttled to ${figure(limit)}/s`} />;
  return used > 0 ? <Badge tone="good" name="sending" /> : <Badge tone="neutral" name="idle" />;
}

const COLUMNS: Column<NumberStatus>[] = [
  { title: 'Number', cell: ({ name }) => <a href={withQuery('#/messages', { from: name })}>{name}</a> },
  { title: 'Account', cell: ({ account }) => account },
  { title: 'State', cell: (number) => <Condition {...number} /> },
  {
    title: 'Rate used',
    kind: 'wide',
    cell: ({ used, rate }) => (
      <>
        <Bar parts={[{ name: 'Used', value: used, color: 'info' }]} total={rate} format={figure} />
        <small>{`${figure(used)} of ${figure(rate)} a second`}</small>
      </>
    ),
  },
  { title: 'Reserve', kind: 'figure', cell: ({ reserve }) => `${figure(reserve)}/s` },
  { title: 'Queued', kind: 'figure', cell: ({ queued }) => figure(queued) },
  { title: 'Throttles', kind: 'figure', cell: ({ throttles }) => figure(throttles) },
];

export function NumberTable({ numbers }: { numbers: NumberStatus[] }): VNode {
  return numbers.length === 0 ? (
    <NoNumbers />
  ) : (
    <Table label="Numbers" rows={numbers} columns={COLUMNS} keyOf={({ name }) => name} />
  );
}

export function NoNumbers(): VNode {
  return (
    <Empty icon="numbers" title="No numbers to send from">
      The admin adds one under <code>numbers</code> in the configuration, naming the tenants that may use it.
    </Empty>
  );
}
