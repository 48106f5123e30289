import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import { NOTHING, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

const RENAMED_AT_ONCE = 500;

/** `day` is counted from 1970. */
export type UsageKey = [day: number, tenant: string, number: string, category: string, country: string];
export type StoredUsage = [...UsageKey, messages: number, billable: number];

export interface UsagePage {
  whose: string | undefined;
  after: UsageKey;
  lastDay: number;
  limit: number;
}

const KEY = sql`day, tenant, number, category, country`;

/** The rows that follow `after`, in the order of their key. */
export const page = procedure(
  ({ db }, { whose, after, lastDay, limit }: UsagePage) => {
    const [day, tenant, number, category, country] = after;
    const follows =
      whose === undefined
        ? sql`(${KEY}) > (${day}, ${tenant}, ${number}, ${category}, ${country})`
        : sql`(day, number, category, country) > (${day}, ${number}, ${category}, ${country})`;
    return db.tuples<StoredUsage>(sql`SELECT ${KEY}, messages, billable FROM usage
      WHERE ${whose === undefined ? NOTHING : sql`tenant = ${whose} AND`} ${follows} AND day <= ${lastDay}
      ORDER BY ${KEY} LIMIT ${limit}`);
  },
  { ...LONG_RUNNING, owner: ({ whose }) => whose },
);

/** One slice of a tenant's deletion. Its usage is kept, for its last bill. Returns whether nothing is left. */
export async function renameInUsage({ db }: Transaction, from: string, to: string): Promise<boolean> {
  const renamed = await db.run(sql`UPDATE usage SET tenant = ${to}
    WHERE (${KEY}) IN (SELECT ${KEY} FROM usage WHERE tenant = ${from} LIMIT ${RENAMED_AT_ONCE})`);
  return renamed < RENAMED_AT_ONCE;
}
