import { toPage } from '../../../core/collections.js';
import { liveName } from '../../../core/settings.js';
import { DAY_MS, isoTime } from '../../../core/time.js';
import type { Page } from '../../../schema/common.js';
import type { RowWrite } from '../../../store/database.js';
import { LISTING, merged, procedure, SHORT_CALL } from '../../../store/procedure.js';
import { andEquals, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { AuditEntry } from '../schemas.js';

/** Over a year, or `retention` if that is longer. */
const KEPT_MS = 400 * DAY_MS;
const RENAMED_AT_ONCE = 500;

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'audit',
  columns: { id: 'int', at: 'int', tenant: 'text', body: 'text' },
};

/** Each new entry removes up to two expired ones, so the log needs no chore. */
const add = merged(async ({ db, nowMs, settings }, entries: Omit<AuditEntry, 'id' | 'at'>[]) => {
  const expired = sql`DELETE FROM audit WHERE id IN (SELECT id FROM audit ORDER BY id LIMIT ${2 * entries.length})
    AND at < ${nowMs - Math.max(KEPT_MS, settings.retentionMs)}`;
  const [ids] = await Promise.all([db.nextIds('audit', entries.length), db.run(expired)]);
  await db.write(
    INSERT,
    entries.map(({ tenant, ...body }, index) => [ids[index] as number, nowMs, tenant, JSON.stringify(body)]),
  );
  return entries.map(() => undefined);
}, SHORT_CALL);

export interface AuditPage {
  tenant: string | undefined;
  beforeId: number;
  limit: number;
}

type Row = [id: number, atMs: number, tenant: string | null, body: string];

const list = procedure(
  async ({ db }, { tenant, beforeId, limit }: AuditPage): Promise<Page<AuditEntry>> => {
    const rows = await db.tuples<Row>(sql`SELECT id, at, tenant, body FROM audit
      WHERE id < ${beforeId} ${andEquals('tenant', tenant)}
      ORDER BY id DESC LIMIT ${limit + 1}`);
    const entryOf = ([id, atMs, whose, body]: Row): AuditEntry => ({
      id: String(id),
      at: isoTime(atMs),
      tenant: whose && liveName(whose),
      ...JSON.parse(body),
    });
    return toPage(rows, limit, entryOf, ([id]) => id);
  },
  { ...LISTING, owner: ({ tenant }) => tenant },
);

export const auditProcedures = { add, list };

/** One slice of a tenant's deletion. Returns whether nothing is left. */
export async function renameInAudit({ db }: Transaction, from: string, to: string): Promise<boolean> {
  const renamed = await db.run(sql`UPDATE audit SET tenant = ${to}
    WHERE id IN (SELECT id FROM audit WHERE tenant = ${from} LIMIT ${RENAMED_AT_ONCE})`);
  return renamed < RENAMED_AT_ONCE;
}
