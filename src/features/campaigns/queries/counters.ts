import type { Message } from '../../../core/message.js';
import type { RowWrite } from '../../../store/database.js';
import type { MessageObserver } from '../../../store/session.js';
import { inInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

/** What the counts by state do not show. Only `button` has labels. */
export interface Counter {
  campaign: number;
  name: 'replied' | 'clicked' | 'button' | 'opted_out' | 'held';
  label: string;
  n: number;
}

const ADD: RowWrite = {
  kind: 'insert',
  table: 'campaign_counters',
  columns: { campaign: 'int', name: 'text', label: 'text', n: 'int' },
  onConflict: '(campaign, name, label) DO UPDATE SET n = campaign_counters.n + excluded.n',
};

class CounterChanges extends Map<string, Counter> {
  write({ db }: Transaction): Promise<void> {
    // In one order on every node, so that two commits cannot deadlock here.
    const sorted = [...this].sort(([a], [b]) => (a < b ? -1 : 1));
    return db.write(
      ADD,
      sorted.map(([, { campaign, name, label, n }]) => [campaign, name, label, n]),
    );
  }
}

/** It is written when the transaction ends. */
export function count(tx: Transaction, campaign: number, name: Counter['name'], n = 1, label = ''): void {
  const changes = tx.collector(CounterChanges);
  const key = `${campaign} ${name} ${label}`;
  changes.set(key, { campaign, name, label, n: n + (changes.get(key)?.n ?? 0) });
}

export function countersOf(tx: Transaction, campaigns: number[]): Promise<Counter[]> {
  return tx.db.all<Counter>(
    sql`SELECT campaign, name, label, n FROM campaign_counters WHERE campaign ${inInts(campaigns)}`,
  );
}

export function counted(counters: Counter[], name: Counter['name']): number {
  return counters.find((counter) => counter.name === name)?.n ?? 0;
}

const isHeld = ({ state, history }: Message): boolean => state === 'accepted' && history.heldByProvider === true;

export const countHeldRows: MessageObserver = (tx, before, after) => {
  if (after.laneReason !== 'campaign' || !before || isHeld(before) === isHeld(after)) return;
  count(tx, tx.session.streams.get(after.stream).campaign, 'held', isHeld(after) ? 1 : -1);
};
