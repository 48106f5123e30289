import type { VNode } from 'preact';
import type { QueueStatus } from '../../monitor/schemas/status.js';
import { Card } from '../ui/layout.js';
import { Badge } from '../ui/marks.js';
import { type Column, Table } from '../ui/table.js';
import { figure } from '../words/format.js';

const BROKER_NAMES: Record<QueueStatus['broker'], string> = { rabbitmq: 'RabbitMQ', kafka: 'Kafka', sqs: 'SQS' };

function Condition({ connected, paused }: QueueStatus): VNode {
  if (!connected) return <Badge tone="bad" name="disconnected" />;
  return paused ? <Badge tone="warn" name="tenant’s queue is full" /> : <Badge tone="good" name="connected" />;
}

const COLUMNS: Column<QueueStatus>[] = [
  { title: 'Queue', cell: ({ name }) => <b>{name}</b> },
  { title: 'Broker', cell: ({ broker }) => BROKER_NAMES[broker] },
  { title: 'Tenant', cell: ({ tenant }) => tenant },
  {
    title: 'State',
    cell: (queue) => <Condition {...queue} />,
  },
  { title: 'In the broker', kind: 'figure', cell: ({ ready }) => (ready === null ? '–' : figure(ready)) },
  { title: 'Being stored', kind: 'figure', cell: ({ unacknowledged }) => figure(unacknowledged) },
  { title: 'Set aside', kind: 'figure', cell: ({ rejected }) => figure(rejected) },
];

export function Queues({ queues }: { queues: QueueStatus[] }): VNode {
  return (
    <Card title="Brokers">
      <Table label="Queues" rows={queues} columns={COLUMNS} keyOf={({ broker, name }) => broker + name} />
    </Card>
  );
}
