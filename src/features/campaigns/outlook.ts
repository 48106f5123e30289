import { type Campaign, deadlineOf, skipReasonOf, zoneOf } from '../../core/campaign.js';
import { type Backlog, type Capacity, project } from '../../core/forecast.js';
import { covers, templateSubject } from '../../core/hold.js';
import { SECOND_MS } from '../../core/scheduler/sliding-second.js';
import type { Tokens } from '../../core/scheduler/tokens.js';
import type { AccountSettings, NumberSettings } from '../../core/settings.js';
import { isoTime } from '../../core/time.js';
import { dailyAllowance } from '../../dispatch/queries/admission/daily-limit.js';
import { asObject } from '../../schema/json.js';
import type { Engine } from '../../service/engine.js';
import { templateOf } from '../../whatsapp/content.js';
import type { Snapshot } from './queries/read.js';
import type { Count } from './queries/rows.js';
import type { Forecast } from './schemas.js';

/** Steps times backlogs, for all the forecasts of one call. They run on the scheduler's thread. */
const MAX_WORK = 20_000;

export interface Waiting {
  campaign: Campaign;
  counts: Pick<Count, 'state' | 'timeZone' | 'n'>[];
}

/** A draft or a paused campaign is taken to go on from now. */
export function forecastOf(engine: Engine, snapshot: Snapshot, waiting: Waiting): Forecast {
  const { campaign } = waiting;
  const { settings } = engine;
  const { nowMs } = snapshot;
  const accountOf = ({ number }: Campaign) => settings.accounts.get(settings.numbers.get(number)?.account ?? '');
  const account = accountOf(campaign);
  const own = campaign.importing ? [] : backlogsOf(engine, waiting, nowMs);
  if (own.length === 0) return { finishesAt: null, willExpire: 0, limitedBy: null };
  if (!account) return { finishesAt: null, willExpire: 0, limitedBy: 'held' };

  const rivals = snapshot.running.filter(
    (other) => other.campaign.id !== campaign.id && accountOf(other.campaign) === account,
  );
  const backlogs = [...own, ...rivals.flatMap((rival) => backlogsOf(engine, rival, nowMs))];
  const capacity = capacityOf(engine, snapshot, account, backlogs);
  const maxSteps = MAX_WORK / snapshot.campaigns.length / backlogs.length;
  const { finishesAtMs, willExpire, limitedBy } = project(campaign.id, backlogs, capacity, nowMs, maxSteps);

  if (campaign.state === 'paused') return { finishesAt: null, willExpire, limitedBy: 'paused' };
  const number = engine.settings.numbers.get(campaign.number) as NumberSettings;
  const isHeld = snapshot.holds.some((hold) => covers(hold, number, 'bulk', campaign.templates?.map(templateSubject)));
  if (isHeld) return { finishesAt: null, willExpire, limitedBy: 'held' };
  return { finishesAt: isoTime(finishesAtMs), willExpire, limitedBy };
}

function backlogsOf({ settings }: Engine, { campaign, counts }: Waiting, nowMs: number): Backlog[] {
  if (skipReasonOf(campaign, nowMs)) return [];
  const { id, number, tenant, sendWindow: hours, sendAtMs = 0, startedAtMs = nowMs } = campaign;
  const rowsByZone = new Map<string, number>();
  for (const { state, timeZone, n } of counts) {
    const zone = hours ? zoneOf(hours, timeZone) : '';
    if (state === 'queued') rowsByZone.set(zone, (rowsByZone.get(zone) ?? 0) + n);
  }
  return [...rowsByZone].map(([timeZone, rows]) => ({
    campaign: id,
    number,
    tenant,
    weight: settings.tenants.get(tenant)?.weight ?? 1,
    rows,
    fromMs: sendAtMs,
    deadlineMs: deadlineOf({ ...campaign, startedAtMs }) as number,
    window: hours && { hours, timeZone },
    countsTowardsDay: templateOf(asObject(campaign.content)) !== undefined,
  }));
}

function capacityOf(engine: Engine, snapshot: Snapshot, account: AccountSettings, backlogs: Backlog[]): Capacity {
  const { scheduler } = engine.dispatcher;
  const elapsedMs = engine.clock.elapsedMs();
  const bulkRateOf = (tokens: Tokens): number =>
    (tokens.limit(elapsedMs) * (1 - tokens.reserve / tokens.rate) * 1000) / SECOND_MS;
  const numbers: Capacity['numbers'] = new Map();
  for (const { number } of backlogs) {
    const tokens = scheduler.numbers.get(number)?.tokens;
    if (!tokens) continue;
    const limit = tokens.limit(elapsedMs) < tokens.rate ? 'provider_throttle' : 'number_rate';
    numbers.set(number, { rate: bulkRateOf(tokens), limit });
  }
  const accountTokens = scheduler.accounts.get(account.name)?.tokens;
  return {
    numbers,
    accountRate: accountTokens ? bulkRateOf(accountTokens) : Infinity,
    dailyAllowance: dailyAllowance(account, true),
    dailyUsage: snapshot.dailyUsage.filter(([name]) => name === account.name).map(([, atMs, people]) => [atMs, people]),
  };
}
