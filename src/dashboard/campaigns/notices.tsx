import type { VNode } from 'preact';
import { SKIP_REASONS } from '../../core/words.js';
import { takenOf } from '../../features/campaigns/progress.js';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import { Trouble } from '../trouble/notices.js';
import { Notice } from '../ui/states.js';
import { counted, figure } from '../words/format.js';
import { reasonOf } from '../words/reasons.js';
import { isFailing } from './progress.js';

const PROTECTIVE_PAUSES: Record<string, string> = {
  failure_rate: 'nearly all of its recent messages failed',
  opt_out_rate: 'many people have opted out',
  red_quality: 'its template’s quality has turned red',
};

/** What is wrong with a campaign that has started, the worst first. */
export function Notices(campaign: CampaignView): VNode {
  const { tenant, from, pause, pausedBy, forecast, heldForQuality } = campaign;
  const danger = pause && PROTECTIVE_PAUSES[pause.cause];
  return (
    <>
      {isFailing(campaign) && <Failures {...campaign} />}
      {pause && (
        <Notice
          tone="warn"
          title={
            danger
              ? `fairlane paused this campaign to protect the number: ${danger}.`
              : 'fairlane paused this campaign.'
          }
        >
          {pause.message}
        </Notice>
      )}
      {pausedBy === 'admin' && (
        <Notice tone="warn" title="The admin paused this campaign. Only the admin can resume it." />
      )}
      {!campaign.finishedAt && <Trouble about={{ tenant, number: from, lane: 'bulk' }} />}
      {forecast.willExpire > 0 && (
        <Notice
          tone="warn"
          title={`At this pace, ${counted(forecast.willExpire, 'message')} will expire before being sent.`}
        >
          A later deadline gives them time.
        </Notice>
      )}
      {heldForQuality > 0 && (
        <Notice
          tone="info"
          title={`WhatsApp is holding ${counted(heldForQuality, 'message')} while it assesses the template.`}
        />
      )}
    </>
  );
}

function Failures(campaign: CampaignView): VNode {
  const { counts, reasons } = campaign;
  const causes = Object.entries(reasons)
    .filter(([reason]) => !(SKIP_REASONS as readonly string[]).includes(reason))
    .sort(([, a], [, b]) => b - a)
    .map(([reason, count]) => `${reasonOf(reason).name}: ${figure(count)}`);
  return (
    <Notice
      tone="bad"
      title={`${figure(counts.failed)} of ${counted(counts.failed + takenOf(campaign), 'message')} failed.`}
    >
      {causes.join(' · ')}
    </Notice>
  );
}
