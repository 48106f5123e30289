import { type Campaign, campaignBlock, skipReasonOf } from '../../core/campaign.js';
import { type Hold, stillApplies } from '../../core/hold.js';
import type { Lane } from '../../core/words.js';
import { allHolds } from '../../dispatch/queries/holds.js';
import { campaignsOf } from '../../features/campaigns/queries/records.js';
import type { StreamRecord } from '../../store/messages/streams.js';
import { LISTING, procedure } from '../../store/procedure.js';
import { NOTHING, type Sql, sql } from '../../store/sql.js';

const PAGE_ROWS = 500;

export type Standing = 'ready' | 'backingOff' | 'scheduled' | 'held' | 'inFlight';
export type Depth = [tenant: string, number: string, lane: Lane, campaign: number, standing: Standing, n: number];
export type DepthCursor = [stream: number, reason: string];
type Row = [stream: number, reason: string, n: number, isPutOff: number];

/** A message keeps the reason that it was put off for after its time has come, so one look at the index checks that. */
const isPutOff = (nowMs: number): Sql => sql`CASE WHEN counts.reason = '' THEN 0
  WHEN EXISTS (SELECT 1 FROM queue WHERE queue.stream = counts.stream AND due_at > ${nowMs}) THEN 1 ELSE 0 END`;

export const ofTenant = (tenant: string | undefined): Sql =>
  tenant === undefined ? NOTHING : sql`AND stream IN (SELECT id FROM streams WHERE tenant = ${tenant})`;

/** A page of the open messages, by stream. It reads the counts, so its cost does not follow the backlog. */
export const depths = procedure(
  async (
    tx,
    { tenant, after }: { tenant: string | undefined; after: DepthCursor | undefined },
  ): Promise<{ rows: Depth[]; next: DepthCursor | undefined }> => {
    const { db, nowMs, session } = tx;
    const open = sql`FROM counts WHERE n > 0 ${ofTenant(tenant)}`;
    const [afterStream, afterReason] = after ?? [0, ''];
    const queued = await db.tuples<Row>(sql`SELECT stream, reason, n, ${isPutOff(nowMs)} ${open}
      AND state = 'queued' AND (stream, reason) > (${afterStream}, ${afterReason})
      ORDER BY stream, reason LIMIT ${PAGE_ROWS}`);
    const sending = after ? [] : await db.tuples<Row>(sql`SELECT stream, reason, n, 0 ${open} AND state = 'sending'`);
    const ids = [...queued, ...sending].map(([id]) => id);
    await session.streams.load(db, ids);
    const known = ids.filter((id) => session.streams.has(id));
    const campaigns = await campaignsOf(
      tx,
      known.map((id) => session.streams.get(id)),
    );

    const rows: Depth[] = [];
    for (const [index, row] of [...queued, ...sending].entries()) {
      if (!session.streams.has(row[0])) continue;
      const stream = session.streams.get(row[0]);
      const standing =
        index < queued.length ? standingOf(row, stream, campaigns.get(stream.campaign), nowMs) : 'inFlight';
      if (standing) rows.push([stream.tenant, stream.number, stream.lane, stream.campaign, standing, row[2]]);
    }
    const last = queued[PAGE_ROWS - 1];
    return { rows, next: last && [last[0], last[1]] };
  },
  LISTING,
);

export const holds = procedure(
  async (tx): Promise<Hold[]> => (await allHolds(tx)).filter((hold) => stillApplies(hold, tx.settings)),
  LISTING,
);

/** Nothing for rows that already count as skipped. */
function standingOf(
  [, reason, , isPutOff]: Row,
  { timeZone }: StreamRecord,
  campaign: Campaign | undefined,
  nowMs: number,
): Standing | undefined {
  if (campaign && skipReasonOf(campaign, nowMs)) return undefined;
  const cause = (campaign && campaignBlock(campaign, timeZone, nowMs)?.reason) ?? (isPutOff ? reason : undefined);
  if (cause === undefined) return 'ready';
  if (cause === 'scheduled' || cause === 'send_window') return 'scheduled';
  return ['paused', 'held', 'daily_limit', 'quota'].includes(cause) ? 'held' : 'backingOff';
}
