import type { Setback } from '../../store/messages/counts.js';
import { procedure } from '../../store/procedure.js';

/** Publishes this node's report, and returns those of the other living nodes. */
export const exchangeReports = procedure(
  async ({ db, session, nowMs }, report: string): Promise<string[]> => {
    await db.run('UPDATE nodes SET report = ? WHERE id = ?', report, session.node);
    const sql = 'SELECT report FROM nodes WHERE id <> ? AND expires_at > ? AND report IS NOT NULL';
    return (await db.tuples<[string]>(sql, session.node, await db.clockMs(nowMs))).flat();
  },
  { background: true },
);

/** The messages that this node has failed, skipped or left unknown, by reason. */
export const setbacks = procedure(async ({ session }): Promise<Setback[]> => [...session.setbacks.values()], {
  background: true,
});
