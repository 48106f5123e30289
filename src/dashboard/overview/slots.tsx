import type { VNode } from 'preact';
import type { SlotStatus, Status } from '../../monitor/schemas/status.js';
import { Card, Facts } from '../ui/layout.js';
import { BarWithKey } from '../ui/marks.js';
import { duration, figure } from '../words/format.js';

export function Slots({ slots: { size, max, used, time }, status }: { slots: SlotStatus; status: Status }): VNode {
  const { nodes, eventLoopDelayMs } = status;
  return (
    <Card title="Slots" note="Each carries one request. Adding more helps only when few are idle.">
      <Facts
        layout="figures"
        of={{
          'In use': `${figure(used)} of ${figure(size)}`,
          'May grow to': max > size && figure(max),
          Nodes: nodes.length > 1 && figure(nodes.length),
          'Event-loop delay': eventLoopDelayMs !== null && duration(eventLoopDelayMs),
        }}
      />
      <BarWithKey
        format={(part) => `${figure(100 * part)}%`}
        parts={[
          { name: 'Provider', value: time.provider, color: 'info' },
          { name: 'Connecting', value: time.connecting, color: 'warn' },
          { name: 'Committing', value: time.committing, color: 'good' },
          { name: 'Idle', value: time.idle, color: 'faint' },
        ]}
      />
    </Card>
  );
}
