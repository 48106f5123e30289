import { type Campaign, campaignStateAt, deadlineOf, skipReasonOf, storedColumnsOf } from '../../core/campaign.js';
import { formatId } from '../../core/ids.js';
import { isoTime } from '../../core/time.js';
import { MESSAGE_STATES } from '../../core/words.js';
import type { Engine } from '../../service/engine.js';
import { forecastOf } from './forecast.js';
import { takenOf } from './progress.js';
import { type Counter, counted } from './queries/counters.js';
import type { CampaignSnapshot, Counted } from './queries/read.js';
import type { CampaignView } from './schemas.js';

type Progress = Pick<CampaignView, 'total' | 'counts' | 'reasons'>;

const timeOrNull = (atMs: number | undefined): string | null => (atMs === undefined ? null : isoTime(atMs));

export function campaignViews(engine: Engine, snapshot: CampaignSnapshot): CampaignView[] {
  return snapshot.campaigns.map((stored) => {
    const { campaign } = stored;
    const { pause } = campaign;
    const progress = progressOf(stored, snapshot.nowMs);
    const counters = snapshot.counters.filter((counter) => counter.campaign === campaign.id);
    return {
      id: formatId('cmp', campaign.id),
      tenant: campaign.tenant,
      name: campaign.name,
      from: campaign.number,
      state: campaignStateAt(campaign, snapshot.nowMs),
      content: campaign.content as CampaignView['content'],
      defaults: campaign.defaults ?? {},
      columns: storedColumnsOf(campaign),
      ...progress,
      heldForQuality: counted(counters, 'held'),
      funnel: funnelOf(campaign, progress, counters),
      engagement: {
        replied: counted(counters, 'replied'),
        clicked: counted(counters, 'clicked'),
        optedOut: counted(counters, 'opted_out'),
      },
      forecast: forecastOf(engine, snapshot, stored),
      pause: pause ? { cause: pause.cause, code: pause.code, message: pause.message } : null,
      pausedBy: pausedByOf(campaign),
      importing: campaign.importing !== undefined,
      createdAt: isoTime(campaign.createdAtMs),
      rate: campaign.rate ?? null,
      sendAt: timeOrNull(campaign.sendAtMs),
      expiresAt: timeOrNull(deadlineOf(campaign)),
      sendWindow: campaign.sendWindow ?? null,
      startedAt: timeOrNull(campaign.startedAtMs),
      finishedAt: timeOrNull(campaign.finishedAtMs),
    };
  });
}

function pausedByOf({ state, pause, pausedByAdmin }: Campaign): CampaignView['pausedBy'] {
  if (state !== 'paused') return null;
  if (pausedByAdmin) return 'admin';
  return pause ? 'fairlane' : 'tenant';
}

function funnelOf({ leftOut }: Campaign, progress: Progress, counters: Counter[]): CampaignView['funnel'] {
  const { rejected = 0, duplicate: duplicates = 0 } = leftOut ?? {};
  const { delivered, read } = progress.counts;
  const buttons = counters.filter(({ name }) => name === 'button').sort((a, b) => b.n - a.n);
  return {
    rows: progress.total + rejected + duplicates,
    rejected,
    duplicates,
    sent: takenOf(progress),
    delivered: delivered + read,
    read,
    buttons: Object.fromEntries(buttons.map(({ label, n }) => [label, n])),
  };
}

function progressOf({ campaign, counts }: Counted, nowMs: number): Progress {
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
