import type { Campaign } from '../../../core/campaign.js';
import type { Hold } from '../../../core/hold.js';
import { formatId } from '../../../core/ids.js';
import { numbersOfAccount, numbersOfTenant } from '../../../core/lookups.js';
import { NEVER_MS } from '../../../core/message.js';
import type { CampaignState } from '../../../core/words.js';
import { allHolds } from '../../../dispatch/queries/holds.js';
import { ANY_ID } from '../../../store/messages/search.js';
import { LISTING, LOOK_UP, procedure } from '../../../store/procedure.js';
import { andEquals, inInts, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { type Counter, countersOf } from './counters.js';
import { type CampaignRef, campaignsWhere, findCampaign, searchFormOf } from './records.js';
import { countsOf, type RowCount } from './rows.js';

/** Of one account, over a snapshot. Those that start first are the ones that count. */
const MAX_RIVALS = 100;
// Each a few milliseconds of work, here and in the forecasts.
const LISTED_AT_ONCE = 10;
const SEARCHED_AT_ONCE = 500;

export interface Counted {
  campaign: Campaign;
  counts: RowCount[];
}

export type DayUse = [name: string, leavesAtMs: number, n: number];

/** Some campaigns at one moment, with all that bears on their forecasts. Its cost does not depend on their size. */
export interface CampaignSnapshot {
  nowMs: number;
  campaigns: Counted[];
  counters: Counter[];
  /** Running campaigns of the same accounts, with their queued rows and without their content. */
  rivals: Counted[];
  holds: Hold[];
  accountUsage: DayUse[];
  tenantUsage: DayUse[];
  /** By account, its node. Read only where nodes divide a tenant's rate. */
  owners: Map<string, string | null>;
}

export async function snapshotOf(tx: Transaction, campaigns: Campaign[]): Promise<CampaignSnapshot> {
  const ids = campaigns.map(({ id }) => id);
  const unended = campaigns.filter(({ finishedAtMs }) => finishedAtMs === undefined);
  const accounts = [...new Set(unended.map(({ number }) => tx.session.accountOf(number)))];
  const stillCounts = sql`frees_at > ${tx.nowMs} AND n > 0 ORDER BY frees_at`;
  const tenants = inTexts(unended.map(({ tenant }) => tenant));
  const [counted, counters, rivals, holds, accountUsage, tenantUsage] = await Promise.all([
    countsOf(tx, ids),
    countersOf(tx, ids),
    rivalsOn(tx, accounts),
    allHolds(tx),
    tx.db.tuples<DayUse>(
      sql`SELECT account, frees_at, n FROM daily_usage WHERE account ${inTexts(accounts)} AND ${stillCounts}`,
    ),
    tx.db.tuples<DayUse>(sql`SELECT tenant, frees_at, n FROM tenant_usage WHERE tenant ${tenants} AND ${stillCounts}`),
  ]);
  return {
    nowMs: tx.nowMs,
    campaigns: withCounts(campaigns, counted),
    counters,
    rivals,
    holds: holds.filter(({ account }) => accounts.includes(account)),
    accountUsage,
    tenantUsage,
    owners: await ownersFor(tx, [...unended, ...rivals.map(({ campaign }) => campaign)]),
  };
}

async function ownersFor({ db, settings }: Transaction, campaigns: Campaign[]): Promise<CampaignSnapshot['owners']> {
  const paced = campaigns.filter(({ tenant }) => db.shared && settings.tenants.get(tenant)?.rate);
  if (paced.length === 0) return new Map();
  const accounts = paced
    .flatMap(({ tenant }) => numbersOfTenant(settings.numbers, tenant))
    .map(({ account }) => account);
  return new Map(
    await db.tuples<[string, string | null]>(
      sql`SELECT account, node FROM leases WHERE account ${inTexts([...new Set(accounts)])}`,
    ),
  );
}

async function rivalsOn(tx: Transaction, accounts: string[]): Promise<Counted[]> {
  const limit = Math.ceil(MAX_RIVALS / accounts.length);
  const rivals = (await Promise.all(accounts.map((account) => runningOn(tx, account, limit)))).flat();
  const ids = rivals.map(({ id }) => id);
  return withCounts(rivals, await countsOf(tx, ids, ['queued']));
}

async function runningOn(tx: Transaction, account: string, limit: number): Promise<Campaign[]> {
  const numbers = numbersOfAccount(tx.settings.numbers, account).map(({ name }) => name);
  const first = sql`SELECT id FROM campaigns WHERE number ${inTexts(numbers)} AND ends_at = ${NEVER_MS} ORDER BY starts_at LIMIT ${limit}`;
  const open = await campaignsWhere(tx, sql`WHERE id IN (${first})`);
  return open
    .filter(({ state }) => state === 'running')
    .map((each) => ({ ...each, content: undefined, defaults: undefined }));
}

function withCounts(campaigns: Campaign[], counts: RowCount[]): Counted[] {
  const byId = new Map(campaigns.map((campaign): [number, Counted] => [campaign.id, { campaign, counts: [] }]));
  for (const count of counts) byId.get(count.campaign)?.counts.push(count);
  return [...byId.values()];
}

export const find = procedure((tx, ref: CampaignRef) => findCampaign(tx, ref), LOOK_UP);

export const get = procedure(async (tx, ref: CampaignRef) => snapshotOf(tx, [await findCampaign(tx, ref)]), LOOK_UP);

export interface CampaignFilter {
  tenant: string | undefined;
  state: CampaignState | undefined;
  number: string | undefined;
  search: string | undefined;
  beforeId: number | undefined;
  limit: number;
}

/** The next few that match, newest first. With `nextId`, older campaigns are still to be searched. */
export const list = procedure(
  async (tx, filter: CampaignFilter): Promise<CampaignSnapshot & { nextId: number | undefined }> => {
    const { tenant, state, number, beforeId = ANY_ID } = filter;
    const limit = Math.min(filter.limit, LISTED_AT_ONCE);
    const words = filter.search && searchFormOf(filter.search.trim());
    const searched = number || words || state === 'scheduled' || state === 'running' ? SEARCHED_AT_ONCE : limit + 1;
    const rows = await tx.db.tuples<[number, string, string, number]>(sql`SELECT id, number, search_name, starts_at
    FROM campaigns WHERE id < ${beforeId} ${andEquals('tenant', tenant)}
    ${andEquals('state', state === 'scheduled' ? 'running' : state)}
    ORDER BY id DESC LIMIT ${searched}`);
    const matches = rows.filter(
      ([id, from, name, startsAtMs]) =>
        (number ?? from) === from &&
        (!words || name.includes(words) || words === formatId('cmp', id)) &&
        (state === 'scheduled' ? startsAtMs > tx.nowMs : state !== 'running' || startsAtMs <= tx.nowMs),
    );
    const ids = matches.slice(0, limit).map(([id]) => id);
    const page = await campaignsWhere(tx, sql`WHERE id ${inInts(ids)} ORDER BY id DESC`);
    const nextId = matches.length > limit ? ids.at(-1) : rows[searched - 1]?.[0];
    const listed = page.filter(({ deleted }) => !deleted);
    return { ...(await snapshotOf(tx, listed)), nextId };
  },
  LISTING,
);
