import { dailyAllowance } from '../../core/admission/limits.js';
import { type Campaign, deadlineOf, skipReasonOf, zoneOf } from '../../core/campaign.js';
import { increase, sum } from '../../core/collections.js';
import { type CampaignBacklog, type Capacity, project } from '../../core/forecast.js';
import { covers, type Hold, templateSubject } from '../../core/hold.js';
import { shareOfRate } from '../../core/leases.js';
import { numbersOfTenant } from '../../core/lookups.js';
import type { AccountSettings, Settings } from '../../core/settings.js';
import { isoTime } from '../../core/time.js';
import type { Engine } from '../../service/engine.js';
import type { CampaignSnapshot, DayUse } from './queries/read.js';
import type { RowCount } from './queries/rows.js';
import type { Forecast } from './schemas.js';

/** Steps times backlogs, for all the forecasts of one snapshot: a few milliseconds of the scheduler's thread. */
const MAX_WORK = 4000;
/** A campaign's smaller time zones are counted with its largest. */
const MAX_ZONES = { own: 24, rival: 2 };

export interface Waiting {
  campaign: Campaign;
  counts: Pick<RowCount, 'state' | 'timeZone' | 'n'>[];
}

/** A draft or a paused campaign is taken to go on from now. */
export function forecastOf(engine: Engine, snapshot: CampaignSnapshot, waiting: Waiting): Forecast {
  const { campaign } = waiting;
  const { settings } = engine;
  const { nowMs } = snapshot;
  const accountOf = ({ number }: Campaign) => settings.accounts.get(settings.numbers.get(number)?.account ?? '');
  const account = accountOf(campaign);
  const own = campaign.importing ? [] : backlogsOf(engine, snapshot, waiting, MAX_ZONES.own);
  if (own.length === 0) return { finishesAt: null, willExpire: 0, limitedBy: null };
  if (!account) return { finishesAt: null, willExpire: 0, limitedBy: 'held' };

  const rivals = snapshot.rivals.filter(
    (other) => other.campaign.id !== campaign.id && accountOf(other.campaign) === account,
  );
  const backlogs = [...own, ...rivals.flatMap((rival) => backlogsOf(engine, snapshot, rival, MAX_ZONES.rival))];
  const capacity = capacityOf(engine, snapshot, account, campaign, backlogs);
  const maxSteps = MAX_WORK / snapshot.campaigns.length / backlogs.length;
  const { finishesAtMs, willExpire, limitedBy } = project(campaign.id, backlogs, capacity, nowMs, maxSteps);

  if (campaign.state === 'paused' || isUnderPause(engine, campaign))
    return { finishesAt: null, willExpire, limitedBy: 'paused' };
  if (holdOn(engine, snapshot, campaign)) return { finishesAt: null, willExpire, limitedBy: 'held' };
  return { finishesAt: isoTime(finishesAtMs), willExpire, limitedBy };
}

/** One of the pauses of `/v1/pauses`. */
export function isUnderPause({ dispatcher }: Engine, { tenant, number }: Campaign): boolean {
  return dispatcher.pauses.covers({ tenant, number, lane: 'bulk' });
}

export function holdOn({ settings }: Engine, { holds }: CampaignSnapshot, campaign: Campaign): Hold | undefined {
  const number = settings.numbers.get(campaign.number);
  return number && holds.find((hold) => covers(hold, number, 'bulk', campaign.templates?.map(templateSubject)));
}

/** The queued rows in each zone of the send window, most first. Without a window, they are all under ''. */
export function rowsByZoneOf({ campaign: { sendWindow }, counts }: Waiting): [timeZone: string, rows: number][] {
  const rowsByZone = new Map<string, number>();
  for (const { state, timeZone, n } of counts) {
    const zone = sendWindow ? zoneOf(sendWindow, timeZone) : '';
    if (state === 'queued') increase(rowsByZone, zone, n);
  }
  return [...rowsByZone].sort(([, a], [, b]) => b - a);
}

/** What the campaign's node has of its tenant's rate. */
function tenantRateFor({ tenants, numbers }: Settings, { owners }: CampaignSnapshot, campaign: Campaign) {
  const rate = tenants.get(campaign.tenant)?.rate;
  const owner = owners.get(numbers.get(campaign.number)?.account ?? '');
  if (!rate || !owner) return rate;
  return rate * shareOfRate(numbersOfTenant(numbers, campaign.tenant), (account) => owners.get(account) === owner);
}

function backlogsOf(
  { settings }: Engine,
  snapshot: CampaignSnapshot,
  waiting: Waiting,
  maxZones: number,
): CampaignBacklog[] {
  const { campaign } = waiting;
  const { nowMs } = snapshot;
  if (skipReasonOf(campaign, nowMs)) return [];
  const { id, number, tenant, rate, templates = [], sendWindow: hours, sendAtMs = 0, startedAtMs = nowMs } = campaign;
  const zones = rowsByZoneOf(waiting);
  const rest = sum(zones.splice(maxZones), ([, rows]) => rows);
  return zones.map(([timeZone, rows], index) => ({
    campaign: id,
    number,
    tenant,
    weight: settings.tenants.get(tenant)?.weight ?? 1,
    campaignRate: rate,
    tenantRate: tenantRateFor(settings, snapshot, campaign),
    rows: index === 0 ? rows + rest : rows,
    fromMs: sendAtMs,
    deadlineMs: deadlineOf({ ...campaign, startedAtMs }) as number,
    window: hours && { hours, timeZone },
    countsTowardsDay: templates.length > 0,
  }));
}

function capacityOf(
  engine: Engine,
  snapshot: CampaignSnapshot,
  account: AccountSettings,
  { tenant }: Campaign,
  backlogs: CampaignBacklog[],
): Capacity {
  const { scheduler } = engine.dispatcher;
  const elapsedMs = engine.clock.elapsedMs();
  const numbers: Capacity['numbers'] = new Map();
  for (const { number } of backlogs) {
    const tokens = scheduler.numbers.get(number)?.tokens;
    if (!tokens) continue;
    const limit = tokens.limit(elapsedMs) < tokens.rate ? 'provider_throttle' : 'number_rate';
    numbers.set(number, { rate: tokens.bulkRate(elapsedMs), limit });
  }
  const accountTokens = scheduler.accounts.get(account.name)?.tokens;
  const usageOf = (uses: DayUse[], name: string): Capacity['dailyUsage'] =>
    uses.filter(([whose]) => whose === name).map(([, leavesAtMs, n]) => [leavesAtMs, n]);
  const allowance = engine.settings.tenants.get(tenant)?.dailyMessages ?? Infinity;
  return {
    numbers,
    accountRate: accountTokens?.bulkRate(elapsedMs) ?? Infinity,
    dailyAllowance: dailyAllowance(account, true),
    dailyUsage: usageOf(snapshot.accountUsage, account.name),
    quota: { allowance, usage: usageOf(snapshot.tenantUsage, tenant) },
  };
}
