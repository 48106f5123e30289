import { type Campaign, type CampaignPause, campaignStateAt, startOf } from '../../../core/campaign.js';
import {
  assertConsistent,
  damaged,
  nextUpkeepMs,
  pauseFor,
  resume,
  withOpenRows,
} from '../../../core/campaign-states.js';
import { formatId } from '../../../core/ids.js';
import { isOpen, NEVER_MS } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import { parseJson } from '../../../schema/json.js';
import type { StreamRecord } from '../../../store/messages/streams.js';
import { MAX_ROWS, SHORT_CALL } from '../../../store/procedure.js';
import type { MessageObserver } from '../../../store/session.js';
import { FOR_UPDATE, inInts, inTexts, NOTHING, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert } from '../../events/queries/alerts.js';
import { emitEvent } from '../../events/queries/log.js';

// A campaign is the JSON in `body`. The other columns repeat what it is searched by.

const MAX_CACHED_CHARS = 8_000_000;

/** For a caller's change to a campaign. It keeps its row locked until the commit, so few share one. */
export const CAMPAIGN_CHANGE = { ...SHORT_CALL, size: (): number => MAX_ROWS / 4 };

export interface CampaignRef {
  id: number;
  /** If set, another tenant's campaign is treated as not existing. */
  tenant: string | undefined;
}

type StoredCampaign = Pick<Campaign, 'id' | 'tenant' | 'number'> & { version: number; body: string };

/** Holds only what was committed: the version of a write that is rolled back will be used again. */
class ParsedCampaigns extends Map<number, { version: number; campaign: Campaign }> {
  private chars = 0;

  keep(version: number, campaign: Campaign, chars: number): void {
    this.chars += chars;
    if (this.chars > MAX_CACHED_CHARS) {
      this.clear();
      this.chars = chars;
    }
    this.set(campaign.id, { version, campaign });
  }
}

/** `clause` follows `FROM campaigns`. A body is read only if it has changed, on any node, since it was last read. */
export async function campaignsWhere(tx: Transaction, clause: Sql): Promise<Campaign[]> {
  const cache = tx.session.memory(ParsedCampaigns);
  const found = new Map<number, Campaign | undefined>();
  const stale: number[] = [];
  for (const [id, version] of await tx.db.tuples<[number, number]>(sql`SELECT id, version FROM campaigns ${clause}`)) {
    const cached = cache.get(id);
    found.set(id, cached?.version === version ? cached.campaign : undefined);
    if (cached?.version !== version) stale.push(id);
  }
  const bodies = sql`SELECT id, tenant, number, version, body FROM campaigns WHERE id ${inInts(stale)}`;
  for (const { version, body, ...columns } of stale.length > 0 ? await tx.db.all<StoredCampaign>(bodies) : []) {
    const campaign = (parseJson(body) as Campaign | undefined) ?? standInFor(tx, columns);
    found.set(columns.id, campaign);
    tx.afterCommit.push(() => cache.keep(version, campaign, body.length));
  }
  return [...found.values()].filter((campaign) => campaign !== undefined);
}

/** A damaged row stops its own campaign, and nothing else. */
function standInFor(tx: Transaction, columns: Pick<Campaign, 'id' | 'tenant' | 'number'>): Campaign {
  const message = 'A campaign is damaged in the store, and was paused.';
  tx.announce({ kind: 'log', level: 'error', message, fields: { campaign: formatId('cmp', columns.id) } });
  return damaged(columns, tx.nowMs);
}

export async function campaignsOf(tx: Transaction, streams: StreamRecord[]): Promise<Map<number, Campaign>> {
  const ids = new Set<number>();
  for (const { campaign } of streams) if (campaign !== 0) ids.add(campaign);
  const campaigns = ids.size > 0 ? await campaignsWhere(tx, sql`WHERE id ${inInts([...ids])}`) : [];
  return new Map(campaigns.map((campaign) => [campaign.id, campaign]));
}

export async function lockCampaign(tx: Transaction, id: number): Promise<Campaign | undefined> {
  return (await campaignsWhere(tx, sql`WHERE id = ${id} ${FOR_UPDATE}`))[0];
}

export async function findCampaign(tx: Transaction, ref: CampaignRef, mode?: 'lock'): Promise<Campaign> {
  const [campaign] = await campaignsWhere(tx, sql`WHERE id = ${ref.id} ${mode ? FOR_UPDATE : NOTHING}`);
  if (campaign && !campaign.deleted && (ref.tenant ?? campaign.tenant) === campaign.tenant) return campaign;
  throw new FairlaneError('not_found', `There is no campaign ${formatId('cmp', ref.id)}.`);
}

export function streamsOfCampaigns(tx: Transaction, ids: number[]): Promise<StreamRecord[]> {
  return tx.session.streams.select(tx.db, sql`WHERE campaign ${inInts(ids)}`);
}

export function searchFormOf(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

/** Tells nobody. `upkeepAtMs` is when the sweep should next look at it. */
export async function writeCampaign(
  tx: Transaction,
  campaign: Campaign,
  upkeepAtMs: number | undefined,
): Promise<void> {
  assertConsistent(campaign);
  const { id, tenant, number, name, state, finishedAtMs = NEVER_MS } = campaign;
  await tx.db.run(sql`UPDATE campaigns SET version = version + 1, body = ${JSON.stringify(campaign)},
    tenant = ${tenant}, state = ${state}, number = ${number}, search_name = ${searchFormOf(name)},
    starts_at = ${startOf(campaign)}, ends_at = ${campaign.startedAtMs === undefined ? 0 : finishedAtMs},
    upkeep_at = ${upkeepAtMs ?? null} ${campaign.deleted ? sql`, idempotency_key = NULL` : NOTHING}
    WHERE id = ${id}`);
}

/** Writes the one row that pauses, resumes or cancels a campaign of any size, and tells whoever must know. */
export async function saveCampaign(tx: Transaction, campaign: Campaign): Promise<void> {
  const state = campaignStateAt(campaign, tx.nowMs);
  const [, streams] = await Promise.all([
    writeCampaign(tx, { ...campaign, announced: state }, nextUpkeepMs(campaign, tx.nowMs)),
    streamsOfCampaigns(tx, [campaign.id]),
  ]);
  for (const key of streams) tx.announce({ kind: 'changed', key });

  if (state === campaign.announced) return;
  const { name, number, pause } = campaign;
  const data = { id: formatId('cmp', campaign.id), name, from: number, state, pause: pause ?? null };
  emitEvent(tx, campaign.tenant, `campaign.${state}`, data);
}

export async function pauseCampaign(tx: Transaction, id: number, pause: CampaignPause): Promise<void> {
  const before = await lockCampaign(tx, id);
  const after = before && pauseFor(before, pause);
  if (!after || after === before) return;
  await saveCampaign(tx, after);
  const campaign = formatId('cmp', id);
  const message = `Campaign ${campaign} was paused: ${pause.cause}.`;
  raiseAlert(tx, [after.tenant], { kind: 'campaign_paused', message, campaign, cause: pause.cause });
}

/** Resumes those that paused for this template, on the numbers for which the provider has reinstated it. */
export async function resumeAfterTemplate(tx: Transaction, template: string, numbers: string[]): Promise<void> {
  const paused = sql`WHERE state = 'paused' AND number ${inTexts(numbers)} ORDER BY id ${FOR_UPDATE}`;
  for (const campaign of await campaignsWhere(tx, paused))
    if (campaign.pause?.template === template) await saveCampaign(tx, resume(campaign, false, tx.nowMs));
}

const RENAMED_AT_ONCE = 100;

/** Moves some of a deleted tenant's campaigns to the name under which they await retention. Says whether that was all. */
export async function retireCampaigns(tx: Transaction, name: string, tenant: string): Promise<boolean> {
  const campaigns = await campaignsWhere(tx, sql`WHERE tenant = ${name} LIMIT ${RENAMED_AT_ONCE} ${FOR_UPDATE}`);
  for (const campaign of campaigns) await writeCampaign(tx, { ...campaign, tenant }, tx.nowMs);
  return campaigns.length < RENAMED_AT_ONCE;
}

/** The campaigns whose open rows changed in a transaction. */
class ChangedCampaigns extends Set<number> {
  readonly reopened = new Set<number>();

  async write(tx: Transaction): Promise<void> {
    // Or another node could finish or cancel it meanwhile, without seeing the row.
    if (tx.db.shared && this.reopened.size > 0)
      await tx.db.tuples(sql`SELECT 1 FROM campaigns WHERE id ${inInts([...this.reopened])} ORDER BY id ${FOR_UPDATE}`);
    return matchStatesToRows(tx, [...this]);
  }
}

export const noteOpenRows: MessageObserver = (tx, before, after) => {
  if (after.laneReason !== 'campaign' || !before || isOpen(before.state) === isOpen(after.state)) return;
  const { campaign } = tx.session.streams.get(after.stream);
  tx.collector(ChangedCampaigns).add(campaign);
  if (isOpen(after.state)) tx.collector(ChangedCampaigns).reopened.add(campaign);
};

/** Finishes the campaigns that have nothing left to send, and restarts those that have again. */
export async function matchStatesToRows(tx: Transaction, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  for (const [id, state, open] of await openRowsOf(tx, ids)) {
    // A late webhook can requeue a row of a cancelled campaign, which the sweep must then skip.
    if (state === 'cancelled' && open > 0)
      await tx.db.run(sql`UPDATE campaigns SET upkeep_at = ${tx.nowMs} WHERE id = ${id}`);
    if (state === 'cancelled' || state === 'draft' || (state === 'finished') === (open === 0)) continue;
    const campaign = await lockCampaign(tx, id);
    // Whoever had the lock may have queued a row again.
    if (open === 0 && tx.db.shared && (await openRowsOf(tx, [id]))[0]?.[2]) continue;
    if (campaign?.state === state) await saveCampaign(tx, withOpenRows(campaign, open > 0, tx.nowMs));
  }
}

function openRowsOf({ db }: Transaction, ids: number[]) {
  return db.tuples<[id: number, state: Campaign['state'], open: number]>(sql`SELECT id, state,
    (SELECT COUNT(*) FROM streams CROSS JOIN counts WHERE campaign = campaigns.id
      AND counts.state IN ('queued', 'sending') AND stream = streams.id AND n > 0)
    FROM campaigns WHERE id ${inInts(ids)}`);
}
