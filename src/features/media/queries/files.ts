import { groupBy } from '../../../core/collections.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

export interface MediaFile {
  id: string;
  tenant: string;
  contentType: string;
  size: number;
}

/** Retention leaves each file alone until that time has passed. */
export async function keepMedia(tx: Transaction, untilMs: ReadonlyMap<string, number>): Promise<void> {
  await Promise.all(
    [...groupBy(untilMs.keys(), (id) => untilMs.get(id) as number)].map(([atMs, ids]) =>
      tx.db.run(sql`UPDATE media SET used_at = ${atMs} WHERE id ${inTexts(ids)} AND used_at < ${atMs}`),
    ),
  );
}

/** Only files that were received whole. */
export async function selectMedia(tx: Transaction, ids: string[]): Promise<Map<string, MediaFile>> {
  // An id may be any text that a tenant wrote, and PostgreSQL refuses some.
  const possible = ids.filter((id) => /^med_\w+$/.test(id));
  if (possible.length === 0) return new Map();
  const files = await tx.db.all<MediaFile>(sql`SELECT id, tenant, content_type AS "contentType", size FROM media
    WHERE id ${inTexts(possible)} AND size IS NOT NULL`);
  return new Map(files.map((file) => [file.id, file]));
}

/** A new tenant of the same name gets neither the files nor their bytes. */
export async function retireMedia(tx: Transaction, name: string, retiredName: string): Promise<void> {
  await tx.db.run(sql`UPDATE media SET tenant = ${retiredName} WHERE tenant = ${name}`);
  await tx.db.run(sql`DELETE FROM media_usage WHERE tenant = ${name}`);
}
