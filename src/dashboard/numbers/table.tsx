import type { VNode } from 'preact';
import type { NumberStatus } from '../../monitor/schemas/status.js';
import { withQuery } from '../data/api.js';
import { useStatus } from '../data/status.js';
import { isPaused, PauseButton } from '../pauses/buttons.js';
import { NOTABLE_FAILURES } from '../trouble/problems.js';
import { Badge, Bar } from '../ui/marks.js';
import { Empty } from '../ui/states.js';
import { byName, type Column, Table } from '../ui/table.js';
import { figure } from '../words/format.js';
import { reasonOf } from '../words/reasons.js';
import { FailedShare } from './failures.js';

/** In the words of WhatsApp Manager. */
const QUALITY_BADGES = {
  green: { tone: 'neutral', name: 'high' },
  yellow: { tone: 'warn', name: 'medium' },
  red: { tone: 'bad', name: 'low' },
} as const;

function Condition({ name, holds, limit, rate, used, failures }: NumberStatus): VNode {
  if (isPaused(useStatus(), { number: name })) return <Badge tone="warn" name="paused" />;
  if (holds.length > 0) {
    return (
      <>
        <Badge tone="bad" name="held" />
        <small>{holds.map(({ cause }) => reasonOf(cause).name).join(', ')}</small>
      </>
    );
  }
  if (failures.share >= NOTABLE_FAILURES) return <Badge tone="bad" name="failing" />;
  if (limit < rate) return <Badge tone="warn" name={`Throttled to ${figure(limit)}/s`} />;
  return used > 0 ? <Badge tone="good" name="sending" /> : <Badge tone="neutral" name="idle" />;
}

const COLUMNS: Column<NumberStatus>[] = [
  { title: 'Number', cell: ({ name }) => <a href={withQuery('#/messages', { from: name })}>{name}</a> },
  { title: 'Account', cell: ({ account }) => account },
  { title: 'Quality', cell: ({ provider: { quality } }) => (quality ? <Badge {...QUALITY_BADGES[quality]} /> : '–') },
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
  {
    title: 'Failed',
    kind: 'figure',
    cell: ({ name, failures }) => <FailedShare of={failures} filters={{ from: name }} />,
  },
  { title: 'Action', kind: 'action', cell: ({ name }) => <PauseButton number={name} /> },
];

export function NumberTable({ numbers }: { numbers: NumberStatus[] }): VNode {
  return numbers.length === 0 ? (
    <NoNumbers />
  ) : (
    <Table label="Numbers" rows={byName(numbers)} columns={COLUMNS} keyOf={({ name }) => name} />
  );
}

export function NoNumbers(): VNode {
  return (
    <Empty icon="numbers" title="No numbers to send from">
      The admin adds one under <code>numbers</code> in the configuration, naming the tenants that may use it.
    </Empty>
  );
}
