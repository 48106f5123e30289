import { liveName } from '../../../core/settings.js';
import { isoTime } from '../../../core/time.js';
import type { Page } from '../../../schema/common.js';
import type { RowWrite } from '../../../store/database.js';
import { LONG_RUNNING, merged, procedure } from '../../../store/procedure.js';
import { NOTHING, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { AuditEntry } from '../schemas.js';

/** Over a year, or `retention` if that is longer. */
const KEPT_MS = 400 * 86_400_000;
const RENAMED_AT_ONCE = 500;

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'audit',
  columns: { id: 'int', at: 'int', tenant: 'text', body: 'text' },
};

/** Each new entry removes up to two expired ones, so the log needs no chore. */
const add = merged(async ({ db, nowMs, settings }, entries: Omit<AuditEntry, 'id' | 'at'>[]) => {
  const ids = await db.nextIds('audit', entries.length);
  await db.run(sql`DELETE FROM audit WHERE id IN (SELECT id FROM audit ORDER BY id LIMIT ${2 * entries.length})
    AND at < ${nowMs - Math.max(KEPT_MS, settings.retentionMs)}`);
  await db.write(
    INSERT,
    entries.map(({ tenant, ...body }, index) => [ids[index] as number, nowMs, tenant, JSON.stringify(body)]),
  );
  return entries.map(() => undefined);
});

export interface AuditPage {
  tenant: string | undefined;
  beforeId: number;
  limit: number;
}

const list = procedure(
  async ({ db }, { tenant, beforeId, limit }: AuditPage): Promise<Page<AuditEntry>> => {
    const rows = await db.tuples<[number, number, string | null, string]>(sql`SELECT id, at, tenant, body FROM audit
      WHERE id < ${beforeId} ${tenant === undefined ? NOTHING : sql`AND tenant = ${tenant}`}
      ORDER BY id DESC LIMIT ${limit + 1}`);
    const data = rows.slice(0, limit).map(
      ([id, atMs, whose, body]): AuditEntry => ({
        id: String(id),
        at: isoTime(atMs),
        tenant: whose && liveName(whose),
        ...JSON.parse(body),
      }),
    );
    return { data, next: rows.length > limit ? (data.at(-1)?.id ?? null) : null };
  },
  { ...LONG_RUNNING, owner: ({ tenant }) => tenant },
);

export const auditProcedures = { add, list };

/** One slice of a tenant's deletion. Returns whether nothing is left. */
export async function renameInAudit({ db }: Transaction, from: string, to: string): Promise<boolean> {
  const renamed = await db.run(sql`UPDATE audit SET tenant = ${to}
    WHERE id IN (SELECT id FROM audit WHERE tenant = ${from} LIMIT ${RENAMED_AT_ONCE})`);
  return renamed < RENAMED_AT_ONCE;
}
