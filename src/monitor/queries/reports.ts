import type { Setback } from '../../store/messages/counts.js';
import { LISTING, procedure } from '../../store/procedure.js';
import { sql } from '../../store/sql.js';
import { ofTenant } from './depths.js';

/** Publishes this node's report, and returns those of the other living nodes. */
export const exchangeReports = procedure(
  async ({ db, session, nowMs }, report: string): Promise<string[]> => {
    await db.run(sql`UPDATE nodes SET report = ${report} WHERE id = ${session.node}`);
    const others = await db.tuples<[string]>(sql`SELECT report FROM nodes
      WHERE id <> ${session.node} AND expires_at > ${await db.clockMs(nowMs)} AND report IS NOT NULL`);
    return others.flat();
  },
  { background: true },
);

/** The messages that this node has failed, skipped or left unknown, by reason. */
export const setbacks = procedure(async ({ session }): Promise<Setback[]> => [...session.setbacks.values()], {
  background: true,
});

/** How many stored messages are `unknown`. */
export const unknown = procedure(
  async ({ db }, tenant: string | undefined): Promise<number> => {
    const [sum] = await db.tuples<[number | null]>(
      sql`SELECT CAST(SUM(n) AS BIGINT) FROM counts WHERE state = 'unknown' ${ofTenant(tenant)}`,
    );
    return sum?.[0] ?? 0;
  },
  { ...LISTING, owner: (tenant) => tenant },
);
