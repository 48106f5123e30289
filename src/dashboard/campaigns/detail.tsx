import type { VNode } from 'preact';
import { MESSAGE_STATES } from '../../core/words.js';
import { doneOf } from '../../features/campaigns/progress.js';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { useAction } from '../data/action.js';
import { withQuery } from '../data/api.js';
import { ContentSample } from '../messages/content.js';
import { Card, Facts, Page } from '../ui/layout.js';
import { BarWithKey } from '../ui/marks.js';
import { Failure, Loaded, Notice } from '../ui/states.js';
import { counted, figure, inWords, moment, percent } from '../words/format.js';
import { Controls } from './controls.js';
import { useCampaignResource } from './data.js';
import { ExpiryWarning, partsOf, StateBadge } from './progress.js';
import { limitOf, outlookOf } from './words.js';

export function CampaignPage({ id }: { id: string }): VNode {
  const resource = useCampaignResource<CampaignView>(`v1/campaigns/${id}`);
  const action = useAction();
  const { data } = resource;
  return (
    <Page
      title={data?.name ?? 'Campaign'}
      back="campaigns"
      actions={data && <Controls campaign={data} action={action} />}
    >
      <Failure error={action.error} />
      <Loaded from={resource}>
        {(campaign) => (
          <>
            {campaign.pause && (
              <Notice tone="warn" title="fairlane paused this campaign.">
                {campaign.pause.message}
              </Notice>
            )}
            {campaign.importing && <Notice tone="info" title="A file is being read, so these counts are not final." />}
            <ExpiryWarning forecast={campaign.forecast} />
            <Headway {...campaign} />
            <div class="grid">
              <Outcomes {...campaign} />
              <Plan {...campaign} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Headway(campaign: CampaignView): VNode {
  const { total, forecast } = campaign;
  const limit = limitOf(forecast);
  return (
    <Card title="Progress" note={outlookOf(campaign)} actions={<StateBadge campaign={campaign} />}>
      <p class="headline">
        {percent(doneOf(campaign), total)} <small>of {counted(total, 'recipient')}</small>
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

function Outcomes({ id, counts, reasons }: CampaignView): VNode {
  const byState = MESSAGE_STATES.map((state) => [
    inWords(state),
    counts[state] > 0 && <a href={withQuery('#/messages', { campaign: id, state })}>{figure(counts[state])}</a>,
  ]);
  const byReason = Object.entries(reasons).map(([reason, count]) => [inWords(reason), figure(count)]);
  return (
    <Card title="Messages" actions={<a href={withQuery('#/messages', { campaign: id })}>See them all</a>}>
      <Facts of={Object.fromEntries(byState)} />
      {byReason.length > 0 && (
        <>
          <h2>Why some were not sent</h2>
          <Facts of={Object.fromEntries(byReason)} />
        </>
      )}
    </Card>
  );
}

function Plan({ id, tenant, from, content, startedAt, sendAt, expiresAt, sendWindow }: CampaignView): VNode {
  const zone = sendWindow?.timeZoneColumn ? 'each recipient’s time' : sendWindow?.timeZone;
  return (
    <Card title="Details">
      <ContentSample content={content} />
      <Facts
        of={{
          Id: <code>{id}</code>,
          Tenant: tenant,
          Number: from,
          Started: startedAt && moment(startedAt),
          'Not before': sendAt && moment(sendAt),
          Deadline: expiresAt && moment(expiresAt),
          'Send window': sendWindow && `${sendWindow.from} to ${sendWindow.to}, ${zone}`,
        }}
      />
    </Card>
  );
}
