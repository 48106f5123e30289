import { randomBytes } from 'node:crypto';
import { describePause, type Pause } from '../../../core/pause.js';
import { FairlaneError } from '../../../core/refusal.js';
import { procedure } from '../../../store/procedure.js';
import { inTexts, NOTHING, raw, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** A pause began or ended. */
    pauses: { audience: 'everyone' };
  }
}

const MAX_PAUSES = { admin: 1000, tenant: 20 };
const COLUMNS = sql`id, tenant, number, lane, note, made_by AS "by", since AS "sinceMs"`;

/** The pauses that name one of the tenants or no tenant. Without `tenants`, all of them. */
export function pausesFor({ db }: Transaction, tenants?: string[]): Promise<Pause[]> {
  const where = tenants ? sql`WHERE tenant IS NULL OR tenant ${inTexts(tenants)}` : NOTHING;
  return db.all<Pause>(sql`SELECT ${COLUMNS} FROM pauses ${where} ORDER BY since, id`);
}

export const list = procedure((tx, tenant: string | undefined) =>
  pausesFor(tx, tenant === undefined ? undefined : [tenant]),
);

export const add = procedure(async (tx, request: Omit<Pause, 'id' | 'sinceMs'>): Promise<Pause> => {
  const { by, tenant, number, lane, note } = request;
  const others = await pausesFor(tx, by === 'tenant' ? [tenant as string] : undefined);
  if (others.filter((other) => other.by === by).length >= MAX_PAUSES[by])
    throw new FairlaneError('conflict', `The ${by} already has ${MAX_PAUSES[by]} pauses. End some first.`);
  const pause = { id: `pau_${randomBytes(8).toString('hex')}`, ...request, sinceMs: tx.nowMs };
  await tx.db.run(sql`INSERT INTO pauses (id, made_by, tenant, number, lane, note, since)
    VALUES (${pause.id}, ${by}, ${tenant}, ${number}, ${lane}, ${note}, ${tx.nowMs})`);
  announce(tx, pause, 'began');
  return pause;
});

export const remove = procedure((tx, id: string) => removeWhere(tx, sql`id = ${id}`));

/** For one that is being deleted, so that the next of its name does not start paused. */
export function removePausesOn(tx: Transaction, column: 'tenant' | 'number', name: string): Promise<void> {
  return removeWhere(tx, sql`${raw(column)} = ${name}`);
}

async function removeWhere(tx: Transaction, condition: Sql): Promise<void> {
  const removed = await tx.db.all<Pause>(sql`DELETE FROM pauses WHERE ${condition} RETURNING ${COLUMNS}`);
  for (const pause of removed) announce(tx, pause, 'ended');
}

function announce(tx: Transaction, pause: Pause, change: 'began' | 'ended'): void {
  const message = `A pause of ${describePause(pause)} ${change}.`;
  tx.announce({ kind: 'pauses', audience: 'everyone' });
  tx.announce({ kind: 'log', level: 'info', message, fields: { pause: pause.id, by: pause.by } });
}
