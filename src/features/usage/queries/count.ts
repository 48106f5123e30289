import type { Message, Pricing } from '../../../core/message.js';
import { DAY_MS } from '../../../core/time.js';
import { countryOf } from '../../../recipients/phones/contact.js';
import type { RowWrite } from '../../../store/database.js';
import type { MessageObserver } from '../../../store/session.js';
import type { Collector, Transaction } from '../../../store/transaction.js';
import type { StoredUsage } from './read.js';

const ADD: RowWrite = {
  kind: 'insert',
  table: 'usage',
  columns: {
    day: 'int',
    tenant: 'text',
    number: 'text',
    category: 'text',
    country: 'text',
    messages: 'int',
    billable: 'int',
  },
  onConflict: `(day, tenant, number, category, country) DO UPDATE
    SET messages = usage.messages + excluded.messages, billable = usage.billable + excluded.billable`,
};

/** A message counts from the commit that gives it a price to one that takes that back. So repeated statuses change nothing. */
export const countUsage: MessageObserver = (tx, before, after) => {
  const { pricing } = after.history;
  const earlier = before?.history.pricing;
  if (pricing && !earlier) tx.collector(UsageCounts).add(tx, after, pricing, 1);
  if (earlier && !pricing) tx.collector(UsageCounts).add(tx, before, earlier, -1);
};

class UsageCounts implements Collector {
  private readonly rows = new Map<string, StoredUsage>();

  add(tx: Transaction, { stream, contact, history }: Message, { category, billable }: Pricing, n: 1 | -1): void {
    const { tenant, number } = tx.session.streams.get(stream);
    const day = Math.floor((history.attempts.at(-1)?.startedAtMs ?? tx.nowMs) / DAY_MS);
    const country = countryOf(contact) ?? '';
    const key = `${day} ${tenant} ${number} ${country} ${category}`;
    const row = this.rows.get(key) ?? [day, tenant, number, category, country, 0, 0];
    row[5] += n;
    row[6] += billable ? n : 0;
    this.rows.set(key, row);
  }

  write({ db }: Transaction): Promise<void> {
    // In one order on every node, so that two commits cannot deadlock here.
    const keys = [...this.rows.keys()].sort();
    return db.write(
      ADD,
      keys.map((key) => this.rows.get(key) as StoredUsage),
    );
  }
}
