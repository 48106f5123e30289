import type { LastMarketing } from '../../../core/admission/consent.js';
import { isNowUndelivered } from '../../../core/admission/limits.js';
import type { RowWrite, Value } from '../../../store/database.js';
import type { MessageObserver } from '../../../store/session.js';
import { inTexts, listOfTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { Deletions } from './deletions.js';
import { namesOf } from './opt-outs.js';

const RECORD: RowWrite = {
  kind: 'insert',
  table: 'marketing_sent',
  columns: { contact: 'text', tenant: 'text', message: 'int', at: 'int', frees_at: 'int' },
  onConflict: `(contact, tenant) DO UPDATE
    SET message = excluded.message, at = excluded.at, frees_at = excluded.frees_at`,
};
const FORGET: RowWrite = {
  kind: 'delete',
  table: 'marketing_sent',
  columns: { contact: 'text', tenant: 'text', message: 'int' },
};

const sentTo = (names: string[]): Sql =>
  sql`SELECT contact || ' ' || tenant, message, at FROM marketing_sent WHERE contact ${inTexts(names)}`;

/** When each tenant that has a `marketingGap` last sent marketing to some people. */
export class MarketingSent {
  private readonly added: Value[][] = [];

  private constructor(
    private readonly tx: Transaction,
    private readonly last: Map<string, LastMarketing>,
  ) {}

  /** Until the commit, so that two nodes cannot both find that a person has had nothing. */
  static async lock({ db }: Transaction, tenants: string[]): Promise<void> {
    if (!db.shared) return;
    const names = listOfTexts([...new Set(tenants)].sort());
    await db.tuples(sql`SELECT pg_advisory_xact_lock(hashtext('marketing_sent'), hashtext(list.value)) FROM ${names}`);
  }

  static async load(tx: Transaction, people: string[][]): Promise<MarketingSent> {
    const rows = await tx.db.tuples<[string, number, number]>(sentTo(people.flatMap(namesOf)));
    return new MarketingSent(tx, new Map(rows.map(([key, message, atMs]) => [key, { message, atMs }])));
  }

  to(aliases: string[], tenant: string): LastMarketing[] {
    return namesOf(aliases).flatMap((name) => this.last.get(`${name} ${tenant}`) ?? []);
  }

  add(contact: string, tenant: string, message: number, gapMs: number): void {
    const { nowMs } = this.tx;
    this.last.set(`${contact} ${tenant}`, { message, atMs: nowMs });
    this.added.push([contact, tenant, message, nowMs, nowMs + gapMs]);
  }

  save(): Promise<void> {
    return this.tx.db.write(RECORD, this.added);
  }
}

/** Marketing that has not reached the person does not count. Its next attempt is checked afresh. */
export const forgetUndeliveredMarketing: MessageObserver = (tx, before, after) => {
  if (!before || !isNowUndelivered(before, after)) return;
  const { tenant } = tx.session.streams.get(after.stream);
  if (tx.settings.tenants.get(tenant)?.marketingGapMs)
    tx.collector(Deletions).add(FORGET, [after.contact, tenant, after.id]);
};
