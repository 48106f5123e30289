import { type Campaign, campaignStateAt } from '../../../core/campaign.js';
import type { Hold } from '../../../core/hold.js';
import { type CampaignState, MESSAGE_STATES } from '../../../core/words.js';
import { allHolds } from '../../../dispatch/queries/holds.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { selectCampaigns } from './records.js';
import { type CampaignRef, type Count, countsOf, findCampaign } from './rows.js';

export interface Counted {
  campaign: Campaign;
  counts: Count[];
}

/** Some campaigns at one moment, with all that bears on their forecasts. Its cost does not depend on their size. */
export interface Snapshot {
  nowMs: number;
  campaigns: Counted[];
  /** Every running campaign of the same accounts, with its queued rows. */
  running: Counted[];
  holds: Hold[];
  dailyUsage: [account: string, leavesAtMs: number, people: number][];
}

export async function snapshotOf(tx: Transaction, campaigns: Campaign[]): Promise<Snapshot> {
  const accountOf = ({ number }: Campaign): string => tx.session.accountOf(number);
  const accounts = [...new Set(campaigns.map(accountOf))];
  const running = await selectCampaigns(tx, `WHERE state = 'running'`);
  const usageSql = `SELECT account, frees_at, n FROM daily_usage
    WHERE account IN :texts AND frees_at > ? AND n > 0 ORDER BY frees_at`;
  return {
    nowMs: tx.nowMs,
    campaigns: await counted(tx, campaigns, MESSAGE_STATES),
    running: await counted(
      tx,
      running.filter((each) => accounts.includes(accountOf(each))),
      ['queued'],
    ),
    holds: (await allHolds(tx)).filter(({ account }) => accounts.includes(account)),
    dailyUsage: await tx.db.tuples(usageSql, accounts, tx.nowMs),
  };
}

async function counted(tx: Transaction, campaigns: Campaign[], states: readonly Count['state'][]): Promise<Counted[]> {
  const byId = new Map(campaigns.map((campaign): [number, Counted] => [campaign.id, { campaign, counts: [] }]));
  for (const count of await countsOf(tx, [...byId.keys()], states)) byId.get(count.campaign)?.counts.push(count);
  return [...byId.values()];
}

export const get = procedure(async (tx, ref: CampaignRef) => snapshotOf(tx, [await findCampaign(tx, ref)]));

export interface CampaignFilter {
  tenant: string | undefined;
  state: CampaignState | undefined;
  beforeId: number | undefined;
  limit: number;
}

/** Newest first. A page can be short, since `scheduled` is told from `running` after the search. */
export const list = procedure(
  async (tx, { tenant, state, beforeId, limit }: CampaignFilter): Promise<Snapshot & { nextId?: number }> => {
    const wanted = Object.entries({ tenant, state: state === 'scheduled' ? 'running' : state });
    const conditions = wanted.filter((entry): entry is [string, string] => entry[1] !== undefined);
    const found = await selectCampaigns(
      tx,
      `WHERE id < ? ${conditions.map(([column]) => `AND ${column} = ?`).join(' ')} ORDER BY id DESC LIMIT ?`,
      beforeId ?? Number.MAX_SAFE_INTEGER,
      ...conditions.map(([, value]) => value),
      limit + 1,
    );
    const page = found
      .slice(0, limit)
      .filter((each) => !each.deleted && (state === undefined || campaignStateAt(each, tx.nowMs) === state));
    return { ...(await snapshotOf(tx, page)), nextId: found.length > limit ? found[limit - 1]?.id : undefined };
  },
  { background: true },
);
