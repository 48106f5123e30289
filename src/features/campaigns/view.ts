import { campaignStateAt, deadlineOf, skipReasonOf } from '../../core/campaign.js';
import { formatId } from '../../core/ids.js';
import { isoTime } from '../../core/time.js';
import { MESSAGE_STATES } from '../../core/words.js';
import type { Engine } from '../../service/engine.js';
import { forecastOf } from './outlook.js';
import type { Counted, Snapshot } from './queries/read.js';
import type { CampaignView } from './schemas.js';

const timeOrNull = (atMs: number | undefined): string | null => (atMs === undefined ? null : isoTime(atMs));

export function campaignViews(engine: Engine, snapshot: Snapshot): CampaignView[] {
  return snapshot.campaigns.map((counted) => {
    const { campaign } = counted;
    const { pause } = campaign;
    return {
      id: formatId('cmp', campaign.id),
      tenant: campaign.tenant,
      name: campaign.name,
      from: campaign.number,
      state: campaignStateAt(campaign, snapshot.nowMs),
      content: campaign.content as CampaignView['content'],
      ...progressOf(counted, snapshot.nowMs),
      forecast: forecastOf(engine, snapshot, counted),
      pause: pause ? { cause: pause.cause, code: pause.code, message: pause.message } : null,
      importing: campaign.importing !== undefined,
      createdAt: isoTime(campaign.createdAtMs),
      sendAt: timeOrNull(campaign.sendAtMs),
      expiresAt: timeOrNull(deadlineOf(campaign)),
      sendWindow: campaign.sendWindow ?? null,
      startedAt: timeOrNull(campaign.startedAtMs),
      finishedAt: timeOrNull(campaign.finishedAtMs),
    };
  });
}

function progressOf({ campaign, counts }: Counted, nowMs: number): Pick<CampaignView, 'total' | 'counts' | 'reasons'> {
  const byState = Object.fromEntries(MESSAGE_STATES.map((state) => [state, 0])) as CampaignView['counts'];
  const reasons: CampaignView['reasons'] = {};
  let total = 0;
  const skipReason = skipReasonOf(campaign, nowMs);
  // The stored counts include an unfinished upload's rows, which may yet come to nothing.
  const added = campaign.importing
    ? [{ state: 'queued', reason: '', n: campaign.importing.rowsBefore } as const]
    : counts;
  for (const count of added) {
    const { state, reason } =
      skipReason && count.state === 'queued' ? ({ state: 'skipped', reason: skipReason } as const) : count;
    byState[state] += count.n;
    total += count.n;
    if (count.n > 0 && (state === 'failed' || state === 'skipped')) reasons[reason] = (reasons[reason] ?? 0) + count.n;
  }
  return { total, counts: byState, reasons };
}
