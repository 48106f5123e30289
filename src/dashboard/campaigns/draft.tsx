import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { useAction } from '../data/action.js';
import type { Resource } from '../data/resource.js';
import { Trouble } from '../trouble/notices.js';
import { UnlessReadOnly } from '../ui/form.js';
import { Page } from '../ui/layout.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { DeleteButton, ReportButton } from './controls.js';
import { pendingStarts } from './data.js';
import { RowPreview } from './preview.js';
import { Review } from './review.js';
import { Schedule } from './schedule.js';

interface DraftProps {
  resource: Resource<CampaignView>;
  campaign: CampaignView;
}

/** A draft is reviewed and started at the campaign's own address, so a reload shows whether it has started. */
export function DraftPage({ resource, campaign }: DraftProps): VNode {
  const { id, name, tenant, from, total, funnel, importing, content, defaults } = campaign;
  const starting = useAction();
  const [isRescheduling, setRescheduling] = useState(false);
  useEffect(() => {
    const pending = pendingStarts.get(id);
    if (pending) void starting.run(() => pending);
  }, []);

  const rowsVersion = JSON.stringify([from, content, defaults, funnel]);
  const timesVersion = JSON.stringify([campaign.sendAt, campaign.expiresAt, campaign.sendWindow, campaign.rate]);
  const controls = (
    <div class="row">
      {funnel.rows > 0 && <ReportButton {...campaign} />}
      {!starting.busy && (
        <UnlessReadOnly>
          <DeleteButton id={id} />
          <a class="button" href={`#/campaigns/new?draft=${id}`}>
            Edit
          </a>
        </UnlessReadOnly>
      )}
    </div>
  );
  return (
    <Page
      title={name}
      back="campaigns"
      note={`A draft from ${from}. Nothing is sent until you start it.`}
      actions={controls}
    >
      <Loaded from={resource}>
        {() =>
          importing ? (
            <Notice tone="info" title="Its file is being read." />
          ) : funnel.rows === 0 ? (
            <div class="card">
              <Empty icon="upload" title="No recipients yet">
                Edit this draft to finish it, or delete it.
              </Empty>
            </div>
          ) : (
            <>
              <Trouble about={{ tenant, number: from, lane: 'bulk' }} />
              <div class="with-preview">
                <div class="stack">
                  <Schedule campaign={campaign} isLocked={starting.busy} onEditing={setRescheduling} />
                  <Review
                    key={rowsVersion + timesVersion}
                    campaign={campaign}
                    starting={starting}
                    isRescheduling={isRescheduling}
                  />
                </div>
                {total > 0 && <RowPreview key={rowsVersion} id={id} mayTest />}
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
