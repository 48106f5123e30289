import type { Transaction } from '../../../store/transaction.js';

export interface MediaFile {
  id: string;
  tenant: string;
  contentType: string;
  size: number;
}

/** Retention leaves each file alone until that time has passed. */
export async function keepMedia(tx: Transaction, untilMs: ReadonlyMap<string, number>): Promise<void> {
  for (const [id, atMs] of untilMs)
    await tx.db.run('UPDATE media SET used_at = ? WHERE id = ? AND used_at < ?', atMs, id, atMs);
}

/** Only files that were received whole. */
export async function selectMedia(tx: Transaction, ids: string[]): Promise<Map<string, MediaFile>> {
  const sql =
    'SELECT id, tenant, content_type AS "contentType", size FROM media WHERE id IN :texts AND size IS NOT NULL';
  const files = ids.length > 0 ? await tx.db.all<MediaFile>(sql, ids) : [];
  return new Map(files.map((file) => [file.id, file]));
}
