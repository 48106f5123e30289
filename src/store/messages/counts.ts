import type { Message } from '../../core/message.js';
import type { Lane, MessageState } from '../../core/words.js';
import type { Database, RowWrite } from '../database.js';
import { GREATEST, inTexts, sql } from '../sql.js';
import type { StreamRecord } from './streams.js';

const ADD: RowWrite = {
  kind: 'insert',
  table: 'counts',
  columns: { state: 'text', stream: 'int', reason: 'text', n: 'int', top_id: 'int' },
  onConflict: sql`(state, stream, reason) DO UPDATE
    SET n = counts.n + excluded.n, top_id = ${GREATEST}(counts.top_id, excluded.top_id)`,
};

type Change = [state: MessageState, stream: number, reason: string, n: number, topId: number];

/** How many messages have ended in one bad way. */
export interface Setback {
  lane: Lane;
  state: MessageState;
  reason: string;
  n: number;
}

/** Messages by stream, state and reason, kept in step with every commit, so that progress and depth need no scan. */
export class CountChanges {
  private readonly byStream = new Map<StreamRecord['id'], Change[]>();
  private readonly setbacks: [Lane, Change][] = [];

  add(stream: StreamRecord, { id, state, reason }: Pick<Message, 'id' | 'state' | 'reason'>, n: number): void {
    let changes = this.byStream.get(stream.id);
    if (!changes) {
      changes = [];
      this.byStream.set(stream.id, changes);
    }
    const change = changes.find((each) => each[0] === state && each[2] === (reason ?? ''));
    if (change) {
      change[3] += n;
      change[4] = Math.max(change[4], id);
    } else {
      const first: Change = [state, stream.id, reason ?? '', n, id];
      changes.push(first);
      if (state === 'failed' || state === 'skipped' || state === 'unknown') this.setbacks.push([stream.lane, first]);
    }
  }

  addSetbacksTo(totals: Map<string, Setback>): void {
    for (const [lane, [state, , reason, n]] of this.setbacks) {
      const key = `${lane} ${state} ${reason}`;
      if (n > 0) totals.set(key, { lane, state, reason, n: n + (totals.get(key)?.n ?? 0) });
    }
  }

  async write(db: Database): Promise<void> {
    // In one order on every node, so that two commits cannot deadlock here.
    const changes = [...this.byStream.values()].flat();
    if (db.shared) changes.sort((a, b) => a[1] - b[1] || (a[0] + a[2] < b[0] + b[2] ? -1 : 1));
    await db.write(ADD, changes);
  }
}

export async function queuedByTenant(db: Database, tenants: string[]): Promise<Map<string, number>> {
  const queued = sql`SELECT tenant, CAST(SUM(n) AS BIGINT) FROM streams CROSS JOIN counts
    WHERE tenant ${inTexts(tenants)} AND state = 'queued' AND stream = streams.id GROUP BY tenant`;
  return new Map(await db.tuples<[string, number]>(queued));
}

/** Those of the tenants' urgent streams that have something queued. */
export async function busyUrgentStreams(db: Database, tenants: string[]): Promise<number[]> {
  const busy = sql`SELECT stream FROM streams CROSS JOIN counts
    WHERE tenant ${inTexts(tenants)} AND lane <> 'bulk' AND state = 'queued' AND stream = streams.id AND n > 0`;
  return (await db.tuples<[number]>(busy)).flat();
}
