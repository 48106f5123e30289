import { keptForUrgentMs, PairLimits } from '../../../core/pair-limits.js';
import type { RowWrite } from '../../../store/database.js';
import { sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { Candidate, OpenGate } from './gate.js';

const SAVE: RowWrite = {
  kind: 'insert',
  table: 'pair_limits',
  columns: { contact: 'text', number: 'text', full_at: 'int' },
  onConflict: '(contact, number) DO UPDATE SET full_at = excluded.full_at',
};

export const pairLimit: OpenGate = async (tx) => {
  const limits = tx.session.memory(PairLimits);
  const taken: Candidate[] = [];
  const rows: [contact: string, number: string, fullAtMs: number][] = [];
  tx.afterRollback.push(() => {
    for (const { number, aliases } of taken) limits.giveBack(number, aliases[0] as string);
  });
  return {
    check({ number, aliases, stream }) {
      const untilMs = limits.readyAtMs(number, aliases[0] as string, tx.nowMs) + keptForUrgentMs(number, stream.lane);
      return untilMs > tx.nowMs ? { kind: 'postpone', reason: 'pair_rate', untilMs } : undefined;
    },
    admit(candidate) {
      const { number, aliases } = candidate;
      const toStoreMs = limits.take(number, aliases[0] as string, tx.nowMs);
      taken.push(candidate);
      if (toStoreMs !== undefined) rows.push([aliases[0] as string, number.name, toStoreMs]);
    },
    save: () => tx.db.write(SAVE, rows),
  };
};

/** Goes on from where the last owner of these accounts left off. `recent` are those that it may have sent for just now. */
export async function restorePairLimits(tx: Transaction, accounts: Set<string>, recent: Set<string>): Promise<void> {
  const limits = tx.session.memory(PairLimits);
  const unlapsed = sql`SELECT contact, number, full_at FROM pair_limits WHERE full_at > ${tx.nowMs}`;
  for (const [contact, number, fullAtMs] of await tx.db.tuples<[string, string, number]>(unlapsed)) {
    if (accounts.has(tx.session.accountOf(number))) limits.restore(number, contact, fullAtMs);
  }
  for (const account of recent) limits.takeOver(account, tx.nowMs);
}

const LAPSED_AT_ONCE = 500;

/** Says whether there may be more. */
export async function dropLapsedPairLimits({ db, nowMs }: Transaction): Promise<boolean> {
  const lapsed = sql`SELECT contact, number FROM pair_limits WHERE full_at <= ${nowMs} ORDER BY full_at LIMIT ${LAPSED_AT_ONCE}`;
  return (await db.run(sql`DELETE FROM pair_limits WHERE (contact, number) IN (${lapsed})`)) === LAPSED_AT_ONCE;
}
