import type { Transaction } from '../transaction.js';

export interface MediaFile {
  id: string;
  tenant: string;
  contentType: string;
  size: number;
}

/** Only files that were received whole. */
export async function selectMedia(tx: Transaction, ids: string[]): Promise<Map<string, MediaFile>> {
  const sql =
    'SELECT id, tenant, content_type AS "contentType", size FROM media WHERE id IN :texts AND size IS NOT NULL';
  const files = ids.length > 0 ? await tx.db.all<MediaFile>(sql, ids) : [];
  return new Map(files.map((file) => [file.id, file]));
}
