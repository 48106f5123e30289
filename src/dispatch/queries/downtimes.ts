import type { Span } from '../../core/explain.js';
import type { RowWrite } from '../../store/database.js';
import { inTexts, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';

const MAX_READ = 200;

/** `at` is when the downtime ended. */
const RECORD: RowWrite = {
  kind: 'insert',
  table: 'downtimes',
  columns: { account: 'text', at: 'int', since: 'int' },
  onConflict: 'DO NOTHING',
};

export async function showLife({ db, session, nowMs }: Transaction): Promise<void> {
  await db.run(
    sql`INSERT INTO lives VALUES (${session.node}, ${nowMs}) ON CONFLICT (node) DO UPDATE SET at = excluded.at`,
  );
}

/** For leases that are being claimed, as they were: each account had no sender from its last owner's end until now. */
export async function recordDowntimes(
  tx: Transaction,
  leases: { account: string; node: string | null; releasedAtMs: number }[],
): Promise<void> {
  if (leases.length === 0) return;
  const dead = [...new Set(leases.flatMap(({ node }) => node ?? []))];
  const lives = new Map(
    await tx.db.tuples<[string, number]>(sql`SELECT node, at FROM lives WHERE node ${inTexts(dead)}`),
  );
  const rows = leases.map(({ account, node, releasedAtMs }) => [
    account,
    tx.nowMs,
    Math.max(releasedAtMs, lives.get(node ?? '') ?? 0),
  ]);
  await tx.db.write(RECORD, rows);
}

/** Those that ended in the span, in order. */
export function downtimesIn(tx: Transaction, account: string, [fromMs, untilMs]: Span): Promise<Span[]> {
  return tx.db.tuples<Span>(sql`SELECT since, at FROM downtimes
    WHERE account = ${account} AND at > ${fromMs} AND at <= ${untilMs} ORDER BY at LIMIT ${MAX_READ}`);
}
