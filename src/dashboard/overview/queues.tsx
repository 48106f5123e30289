import type { VNode } from 'preact';
import type { QueueStatus } from '../../monitor/schemas/status.js';
import { Card } from '../ui/layout.js';
import { Badge } from '../ui/marks.js';
import { type Column, Table } from '../ui/table.js';
import { figure } from '../words/format.js';

const COLUMNS: Column<QueueStatus>[] = [
  { title: 'Queue', cell: ({ name }) => <b>{name}</b> },
  { title: 'Tenant', cell: ({ tenant }) => tenant },
  {
    title: 'State',
    cell: ({ connected }) =>
      connected ? <Badge tone="good" name="connected" /> : <Badge tone="bad" name="disconnected" />,
  },
  { title: 'In the broker', kind: 'figure', cell: ({ ready }) => (ready === null ? '–' : figure(ready)) },
  { title: 'Being stored', kind: 'figure', cell: ({ unacknowledged }) => figure(unacknowledged) },
];

export function Queues({ queues }: { queues: QueueStatus[] }): VNode {
  return (
    <Card title="RabbitMQ">
      <Table label="Queues" rows={queues} columns={COLUMNS} keyOf={({ name }) => name} />
    </Card>
  );
}
