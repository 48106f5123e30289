import type { VNode } from 'preact';
import type { Lane } from '../../core/words.js';
import type { LaneStatus } from '../../monitor/schemas/status.js';
import { Facts } from '../ui/layout.js';
import { Badge, LaneName } from '../ui/marks.js';
import { duration, figure, inWords } from '../words/format.js';
import { LANE_PURPOSES, WAITS_FOR } from '../words/names.js';

function backlogOf({ ready, backingOff, scheduled, held, waitingFor }: LaneStatus): string {
  const counts = { ready, 'backing off': backingOff, scheduled, held };
  const parts = Object.entries(counts).flatMap(([name, count]) => (count > 0 ? `${figure(count)} ${name}` : []));
  if (parts.length === 0) return 'Nothing is waiting';
  return parts.join(', ') + (waitingFor ? `; waiting for ${WAITS_FOR[waitingFor]}` : '');
}

export function LaneCard({ lane, status }: { lane: Lane; status: LaneStatus }): VNode {
  const { waitP50Ms, oldestWaitMs, targetWaitMs } = status;
  return (
    <section class="card lane" aria-label={`${inWords(lane)} lane`}>
      <header class="heading">
        <h2>
          <LaneName lane={lane} />
        </h2>
        {oldestWaitMs > targetWaitMs ? (
          <Badge tone="warn" name={`Over its ${duration(targetWaitMs)} target`} />
        ) : (
          <small>{LANE_PURPOSES[lane]}</small>
        )}
      </header>
      <p class="headline">
        {waitP50Ms === null ? '–' : duration(waitP50Ms)}{' '}
        <small>{waitP50Ms === null ? 'nothing sent just now' : 'median wait'}</small>
      </p>
      <Facts
        layout="figures"
        of={{
          Sending: `${figure(status.sentPerSecond)}/s`,
          'In flight': figure(status.inFlight),
          Queued: figure(status.queued),
          Oldest: oldestWaitMs > 0 ? duration(oldestWaitMs) : '–',
        }}
      />
      <small>{backlogOf(status)}</small>
    </section>
  );
}
