import { type Campaign, campaignStateAt } from '../../../core/campaign.js';
import { formatId } from '../../../core/ids.js';
import { isOpen } from '../../../core/message.js';
import type { StreamRecord } from '../../../store/messages/streams.js';
import type { MessageObserver } from '../../../store/session.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert } from '../../events/queries/alerts.js';
import { emitEvent } from '../../events/queries/outbox.js';

/** For each campaign and channel, the rejection that keeps coming. */
export class Streaks extends Map<string, { reason: string; length: number }> {}

/** `clause` follows `FROM campaigns`. */
export async function selectCampaigns(tx: Transaction, clause: string, ...params: (string | number | number[])[]) {
  const rows = await tx.db.tuples<[string]>(`SELECT body FROM campaigns ${clause}`, ...params);
  return rows.map(([body]) => JSON.parse(body) as Campaign);
}

export async function campaignsOf(tx: Transaction, streams: StreamRecord[]): Promise<Map<number, Campaign>> {
  const ids = [...new Set(streams.map(({ campaign }) => campaign))].filter((id) => id !== 0);
  const campaigns = ids.length > 0 ? await selectCampaigns(tx, 'WHERE id IN :ints', ids) : [];
  return new Map(campaigns.map((campaign) => [campaign.id, campaign]));
}

export async function lockCampaign(tx: Transaction, id: number): Promise<Campaign | undefined> {
  return (await selectCampaigns(tx, 'WHERE id = ? FOR UPDATE', id))[0];
}

function streamsOfCampaign(tx: Transaction, id: number): Promise<StreamRecord[]> {
  return tx.session.streams.select(tx.db, 'WHERE campaign = ?', id);
}

/** Writes the one row that pauses, resumes or cancels a campaign of any size, and tells whoever must know. */
export async function saveCampaign(tx: Transaction, campaign: Campaign): Promise<void> {
  const state = campaignStateAt(campaign, tx.nowMs);
  const sql = `INSERT INTO campaigns VALUES (?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET state = excluded.state, body = excluded.body`;
  await tx.db.run(sql, campaign.id, campaign.tenant, campaign.state, JSON.stringify({ ...campaign, announced: state }));
  for (const key of await streamsOfCampaign(tx, campaign.id)) tx.announce({ kind: 'changed', key });
  for (const channel of ['reply', 'webhook']) tx.session.memory(Streaks).delete(`${campaign.id} ${channel}`);

  if (state === campaign.announced) return;
  const { name, number, pause } = campaign;
  const data = { id: formatId('cmp', campaign.id), name, from: number, state, pause: pause ?? null };
  emitEvent(tx, campaign.tenant, `campaign.${state}`, data);
}

export async function pauseCampaign(tx: Transaction, id: number, pause: NonNullable<Campaign['pause']>): Promise<void> {
  const campaign = await lockCampaign(tx, id);
  // A finished one may be about to get a row back, which would start it again.
  if (campaign?.state !== 'running' && campaign?.state !== 'finished') return;
  await saveCampaign(tx, { ...campaign, state: 'paused', pause, finishedAtMs: undefined });
  const message = `Campaign ${formatId('cmp', id)} was paused: ${pause.cause}.`;
  raiseAlert(tx, [campaign.tenant], {
    kind: 'campaign_paused',
    message,
    campaign: formatId('cmp', id),
    cause: pause.cause,
  });
}

/** The campaigns whose open rows changed in a transaction. */
class ChangedCampaigns extends Set<number> {
  write(tx: Transaction): Promise<void> {
    return reviewCampaigns(tx, [...this]);
  }
}

export const noteOpenRows: MessageObserver = (tx, before, after) => {
  if (after.laneReason !== 'campaign' || !before || isOpen(before.state) === isOpen(after.state)) return;
  tx.collector(ChangedCampaigns).add(tx.session.streams.get(after.stream).campaign);
};

/** Finishes the campaigns that have nothing left to send, and restarts those that have again. */
export async function reviewCampaigns(tx: Transaction, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const sql = `SELECT id, state, (SELECT COUNT(*) FROM streams CROSS JOIN counts WHERE campaign = campaigns.id
      AND counts.state IN ('queued', 'sending') AND stream = streams.id AND n > 0)
    FROM campaigns WHERE id IN :ints AND state IN ('running', 'paused', 'finished')`;
  for (const [id, state, open] of await tx.db.tuples<[number, Campaign['state'], number]>(sql, ids)) {
    if ((state === 'finished') === (open === 0)) continue;
    const campaign = await lockCampaign(tx, id);
    if (campaign?.state !== state) continue;
    const change =
      open === 0
        ? ({ state: 'finished', finishedAtMs: tx.nowMs } as const)
        : ({ state: 'running', finishedAtMs: undefined } as const);
    await saveCampaign(tx, { ...campaign, ...change, pause: undefined });
  }
}
