import type { VNode } from 'preact';
import { MESSAGE_STATES } from '../../core/words.js';
import { takenOf } from '../../features/campaigns/progress.js';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { withQuery } from '../data/api.js';
import { UnlessReadOnly } from '../ui/form.js';
import { Card, Facts, Page } from '../ui/layout.js';
import { BarWithKey } from '../ui/marks.js';
import { Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { counted, figure, inWords, moment, percent } from '../words/format.js';
import { reasonOf } from '../words/reasons.js';
import { ReportButton, SendingControls } from './controls.js';
import { useCampaign } from './data.js';
import { DraftPage } from './draft.js';
import { Funnel } from './funnel.js';
import { LeftOutOfFile } from './left-out.js';
import { FollowUp, Retry } from './next-steps.js';
import { Notices } from './notices.js';
import { RowPreview } from './preview.js';
import { partsOf, StateBadge } from './progress.js';
import { Schedule } from './schedule.js';
import { limitOf, outlookOf } from './words.js';

export function CampaignPage({ id }: { id: string }): VNode {
  const resource = useCampaign(id);
  const { data } = resource;
  if (data?.state === 'draft') return <DraftPage resource={resource} campaign={data} />;
  const controls = data && (
    <div class="row">
      <ReportButton {...data} />
      <UnlessReadOnly>{!data.finishedAt && <SendingControls {...data} />}</UnlessReadOnly>
    </div>
  );
  return (
    <Page title={data?.name ?? 'Campaign'} back="campaigns" note={data && <Origin {...data} />} actions={controls}>
      <Loaded from={resource}>
        {(campaign) => (
          <>
            <Notices {...campaign} />
            <ProgressCard {...campaign} />
            <div class="with-preview">
              <div class="stack">
                <Funnel {...campaign} />
                <Outcomes {...campaign} />
                <LeftOutOfFile {...campaign} />
              </div>
              <div class="stack">
                <Schedule campaign={campaign} isLocked={campaign.state === 'cancelled'} />
                <RowPreview id={id} mayTest={false} />
                <UnlessReadOnly>
                  <FollowUp {...campaign} />
                </UnlessReadOnly>
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Origin({ id, tenant, from, startedAt }: CampaignView): VNode {
  return (
    <>
      From {from}, as {tenant}
      {startedAt && ` · Started ${moment(startedAt)}`} · <code>{id}</code>
    </>
  );
}

function ProgressCard(campaign: CampaignView): VNode {
  const { total, forecast, rate } = campaign;
  const limit = limitOf(forecast, rate);
  const sent = takenOf(campaign);
  return (
    <Card title="Progress" note={outlookOf(campaign)} actions={<StateBadge campaign={campaign} />}>
      <p class="headline">
        {figure(sent)}{' '}
        <small>
          sent, of {counted(total, 'recipient')} ({percent(sent, total)})
        </small>
      </p>
      <BarWithKey parts={partsOf(campaign)} total={total} format={figure} />
      {forecast.finishesAt && (
        <p class="muted">
          Expected to finish at {moment(forecast.finishesAt)}
          {limit && `, limited by ${limit}`}.
        </p>
      )}
    </Card>
  );
}

function Outcomes(campaign: CampaignView): VNode {
  const { id, counts, reasons } = campaign;
  const linkTo = (filter: Record<string, string>): string => withQuery('#/messages', { campaign: id, ...filter });
  const byState = MESSAGE_STATES.map((state) => [
    inWords(state),
    counts[state] > 0 && <a href={linkTo({ state })}>{figure(counts[state])}</a>,
  ]);
  const byReason = Object.entries(reasons).sort(([, a], [, b]) => b - a);
  return (
    <Card title="Where each message is now" actions={<a href={linkTo({})}>See them all</a>}>
      <Facts layout="figures" of={Object.fromEntries(byState)} />
      {byReason.length > 0 && (
        <Table
          label="Reasons"
          rows={byReason}
          keyOf={([reason]) => reason}
          columns={[
            { title: 'Why some did not go', kind: 'prose', cell: ([reason]) => <Reason {...reasonOf(reason)} /> },
            {
              title: 'Messages',
              kind: 'figure',
              cell: ([reason, count]) => <a href={linkTo({ reason })}>{figure(count)}</a>,
            },
          ]}
        />
      )}
      <UnlessReadOnly>
        <Retry {...campaign} />
      </UnlessReadOnly>
    </Card>
  );
}

function Reason({ name, fix }: ReturnType<typeof reasonOf>): VNode {
  return (
    <>
      {name}
      <small>{fix}</small>
    </>
  );
}
