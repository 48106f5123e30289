import type { VNode } from 'preact';
import { LANES } from '../../core/words.js';
import type { Status } from '../../monitor/schemas/status.js';
import { NumberTable } from '../numbers/table.js';
import { PauseEverything } from '../pauses/buttons.js';
import { Trouble } from '../trouble/notices.js';
import { Card, Page } from '../ui/layout.js';
import { duration, figure, moment } from '../words/format.js';
import { ActiveCampaigns } from './campaigns.js';
import { LaneChart } from './chart.js';
import { DemoPanel } from './demo.js';
import { LaneCard } from './lane.js';
import { Queues } from './queues.js';
import { Slots } from './slots.js';

const NUMBERS_SHOWN = 5;

export function OverviewPage({ status }: { status: Status }): VNode {
  const { history, lanes, slots, queues } = status;
  return (
    <Page
      title="Overview"
      actions={
        <div class="row">
          <small>As of {moment(status.at)}</small>
          <PauseEverything />
        </div>
      }
    >
      <DemoPanel />
      <Trouble />
      <div class="grid thirds">
        {LANES.map((lane) => (
          <LaneCard key={lane} lane={lane} status={lanes[lane]} />
        ))}
      </div>
      <div class="grid">
        <Card title="Wait" note="From being due to getting a slot, 99th percentile">
          <LaneChart history={history} measure="waitP99Ms" format={duration} />
        </Card>
        <Card title="Throughput" note="Messages that the provider accepted">
          <LaneChart history={history} measure="sentPerSecond" format={(rate) => `${figure(rate)}/s`} />
        </Card>
      </div>
      <div class="grid">
        <ActiveCampaigns />
        {slots && <Slots slots={slots} status={status} />}
      </div>
      <Card title="Busiest numbers" actions={<a href="#/numbers">All numbers</a>}>
        <NumberTable numbers={status.numbers.slice(0, NUMBERS_SHOWN)} />
      </Card>
      {queues.length > 0 && <Queues queues={queues} />}
    </Page>
  );
}
