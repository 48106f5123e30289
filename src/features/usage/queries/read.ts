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

/** The rows that follow `after`, in the order of their key. As JSON, which crosses threads as one copy. */
export const page = procedure(
  async ({ db }, { whose, after, lastDay, limit }: UsagePage) => {
    const [day, tenant, number, category, country] = after;
    const follows =
      whose === undefined
        ? sql`(${KEY}) > (${day}, ${tenant}, ${number}, ${category}, ${country})`
        : sql`(day, number, category, country) > (${day}, ${number}, ${category}, ${country})`;
    const rows = await db.tuples<StoredUsage>(sql`SELECT ${KEY}, messages, billable FROM usage
      WHERE ${whose === undefined ? NOTHING : sql`tenant = ${whose} AND`} ${follows} AND day <= ${lastDay} AND messages > 0
      ORDER BY ${KEY} LIMIT ${limit}`);
    return JSON.stringify(rows);
  },
  { ...LONG_RUNNING, owner: ({ whose }) => whose },
);

/** One slice of a tenant's deletion. Its usage is kept, for its last bill. Returns whether nothing is left. */
export async function renameInUsage({ db }: Transaction, from: string, to: string): Promise<boolean> {
  const renamed = await db.run(sql`UPDATE usage SET tenant = ${to}
    WHERE (${KEY}) IN (SELECT ${KEY} FROM usage WHERE tenant = ${from} LIMIT ${RENAMED_AT_ONCE})`);
  return renamed < RENAMED_AT_ONCE;
}
