import type { Span } from '../../core/explain.js';
import type { RowWrite } from '../../store/database.js';
import type { Transaction } from '../../store/transaction.js';

const MOST_READ = 200;

/** `at` is when the downtime ended. */
const RECORD: RowWrite = {
  kind: 'insert',
  table: 'downtimes',
  columns: { account: 'text', at: 'int', since: 'int' },
  onConflict: 'DO NOTHING',
};

export async function showLife({ db, session, nowMs }: Transaction): Promise<void> {
  await db.run(
    'INSERT INTO lives VALUES (?, ?) ON CONFLICT (node) DO UPDATE SET at = excluded.at',
    session.node,
    nowMs,
  );
}

/** For leases that are being claimed, as they were: each account had no sender from its last owner's end until now. */
export async function recordDowntimes(
  tx: Transaction,
  leases: { account: string; node: string | null; releasedAtMs: number }[],
): Promise<void> {
  if (leases.length === 0) return;
  const dead = [...new Set(leases.flatMap(({ node }) => node ?? []))];
  const lives = new Map(await tx.db.tuples<[string, number]>('SELECT node, at FROM lives WHERE node IN :texts', dead));
  const rows = leases.map(({ account, node, releasedAtMs }) => [
    account,
    tx.nowMs,
    Math.max(releasedAtMs, lives.get(node ?? '') ?? 0),
  ]);
  await tx.db.write(RECORD, rows);
}

/** Those that ended in the span, in order. */
export function downtimesIn(tx: Transaction, account: string, [fromMs, untilMs]: Span): Promise<Span[]> {
  const sql = `SELECT since, at FROM downtimes WHERE account = ? AND at > ? AND at <= ? ORDER BY at LIMIT ${MOST_READ}`;
  return tx.db.tuples<Span>(sql, account, fromMs, untilMs);
}
