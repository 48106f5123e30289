import { campaignBlock, startOf } from '../../core/campaign.js';
import type { StreamKey } from '../../core/scheduler/parts.js';
import { campaignsOf } from '../../features/campaigns/queries/records.js';
import { readQueue } from '../../store/messages/queue.js';
import type { StreamRecord } from '../../store/messages/streams.js';
import type { QueueHead } from '../../store/notices.js';
import { procedure, type SideConnection } from '../../store/procedure.js';
import { andEquals, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';

export interface HeadRequest {
  stream: number;
  limit: number;
  isUrgent?: true;
}

export async function readHeads(tx: Transaction, requests: HeadRequest[]): Promise<QueueHead[]> {
  const { streams } = tx.session;
  await streams.load(
    tx.db,
    requests.map(({ stream }) => stream),
  );
  const known = requests.filter(({ stream }) => streams.has(stream));
  const campaigns = await campaignsOf(
    tx,
    known.map(({ stream }) => streams.get(stream)),
  );
  const read = async ({ stream, limit }: HeadRequest): Promise<QueueHead> => {
    const key = streams.get(stream);
    const campaign = campaigns.get(key.campaign);
    const block = campaign && campaignBlock(campaign, key.timeZone, tx.nowMs);
    const queued = tx.urgent.allQueuedIn(stream) ?? (await readQueue(tx.db, stream, block ? 1 : limit + 1));
    if (block && queued.length > 0) return { key, heads: [], hasMore: false, block };
    const due = queued.filter(({ dueAtMs }) => dueAtMs <= tx.nowMs);
    return {
      key,
      heads: due.slice(0, limit).map(({ id, cost, dueAtMs }) => ({ id, cost, dueAtMs })),
      hasMore: due.length > limit,
      oldestDueMs: due[0] && Math.max(due[0].dueAtMs, startOf(campaign)),
      rate: campaign?.rate,
      nextDueMs: queued[due.length]?.dueAtMs,
    };
  };
  return Promise.all(known.map(read));
}

/** The scheduler's calls about streams. Those about urgent ones are made apart, and on PostgreSQL run apart. */
export const BY_URGENCY = {
  connection: ([first]: { isUrgent?: true }[]): SideConnection | undefined => first?.isUrgent && 'urgent',
};

/** The heads arrive as an event, ahead of the commit. The next procedure does not wait for those of bulk streams. */
export const requestHeads = procedure(async (tx, requests: HeadRequest[]): Promise<void> => {
  // What the scheduler has heard of may have been committed on another connection just now.
  for (const { stream } of requests) tx.urgent.mustRead(stream);
  const read = readHeads(tx, requests).then((heads) => tx.queueHeads.push(...heads));
  if (requests[0]?.isUrgent) await read;
  else tx.whenRead(read, () => {});
}, BY_URGENCY);

/** With `reason`, only the streams in which a message was put off for it. */
export function queuedStreams(tx: Transaction, reason?: string): Promise<StreamRecord[]> {
  const queued = sql`SELECT stream FROM counts WHERE state = 'queued' AND n > 0 ${andEquals('reason', reason)}`;
  return tx.session.streams.select(tx.db, sql`WHERE id IN (${queued})`);
}

/** This node's streams that have something queued. */
export const backlog = procedure(
  async (tx): Promise<StreamKey[]> => (await queuedStreams(tx)).filter(({ number }) => tx.session.owns(number)),
  { background: true },
);
