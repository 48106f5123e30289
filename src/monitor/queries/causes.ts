import { DEFAULT_CAMPAIGN_LIFE_MS } from '../../core/campaign.js';
import type { CauseChange } from '../../core/explain.js';
import { showLife } from '../../dispatch/queries/downtimes.js';
import type { RowWrite } from '../../store/database.js';
import { procedure } from '../../store/procedure.js';
import { raw, sql } from '../../store/sql.js';

const PRUNED_AT_ONCE = 500;

const RECORD: RowWrite = {
  kind: 'insert',
  table: 'causes',
  columns: { stream: 'int', at: 'int', reason: 'text' },
  onConflict: 'DO NOTHING',
};

export type StreamCause = [stream: number, ...CauseChange];

/** Also a sign of life, by which a crash is dated. Safe to repeat. */
export const recordCauses = procedure(
  async (tx, causes: StreamCause[]): Promise<void> => {
    await tx.db.write(RECORD, causes);
    await showLife(tx);
  },
  { background: true },
);

/** Returns whether there is more to prune. */
export const pruneCauses = procedure(
  async ({ db, nowMs, settings }): Promise<boolean> => {
    // A message that retention still keeps may have waited for a campaign's whole life before it settled.
    const beforeMs = nowMs - settings.retentionMs - DEFAULT_CAMPAIGN_LIFE_MS;
    const prune = (table: string, key: string): Promise<number> =>
      db.run(sql`DELETE FROM ${raw(table)} WHERE (${raw(key)}, at) IN
        (SELECT ${raw(key)}, at FROM ${raw(table)} WHERE at < ${beforeMs} ORDER BY at LIMIT ${PRUNED_AT_ONCE})`);
    return (
      (await prune('causes', 'stream')) + (await prune('downtimes', 'account')) + (await prune('lives', 'node')) > 0
    );
  },
  { background: true },
);
