import type { ProviderError } from '../../../core/outcome.js';
import { wakeWaiting } from '../../../dispatch/queries/waking.js';
import { procedure } from '../../../store/procedure.js';
import { type MediaFile, selectMedia } from './files.js';

/** The provider keeps an upload for 30 days. */
const PROVIDER_ID_LIFE_MS = 29 * 24 * 3_600_000;
const REFUSAL_LIFE_MS = 30_000;

// A file is stored and read in chunks, behind dispatch, so a large one neither sits in memory nor delays a reply.
const background = { background: true };

export const create = procedure(async (tx, { id, tenant, contentType }: Omit<MediaFile, 'size'>): Promise<void> => {
  await tx.db.run('INSERT INTO media VALUES (?, ?, ?, NULL, ?)', id, tenant, contentType, tx.nowMs);
}, background);

export const append = procedure(async (tx, chunk: { id: string; seq: number; bytes: Uint8Array }): Promise<void> => {
  await tx.db.run('INSERT INTO media_chunks VALUES (?, ?, ?)', chunk.id, chunk.seq, chunk.bytes);
}, background);

export const complete = procedure(async (tx, { id, size }: Pick<MediaFile, 'id' | 'size'>): Promise<void> => {
  await tx.db.run('UPDATE media SET size = ? WHERE id = ?', size, id);
}, background);

/** Deletes a few chunks at a time, and says whether there are more. */
export const discard = procedure(async (tx, id: string): Promise<boolean> => {
  const some = 'SELECT seq FROM media_chunks WHERE media = ? LIMIT 4';
  if (await tx.db.run(`DELETE FROM media_chunks WHERE media = ? AND seq IN (${some})`, id, id)) return true;
  await tx.db.run('DELETE FROM uploads WHERE media = ?', id);
  await tx.db.run('DELETE FROM media WHERE id = ?', id);
  return false;
}, background);

export const describe = procedure(async (tx, id: string) => (await selectMedia(tx, [id])).get(id), background);

export const chunk = procedure(
  async (tx, { id, seq }: { id: string; seq: number }): Promise<Uint8Array | undefined> => {
    const sql = 'SELECT bytes FROM media_chunks WHERE media = ? AND seq = ?';
    return (await tx.db.tuples<[Uint8Array]>(sql, id, seq))[0]?.[0];
  },
  background,
);

export type UploadResult = { media: string; number: string } & ({ providerId: string } | { error: ProviderError });

export const uploaded = procedure(async (tx, result: UploadResult): Promise<void> => {
  const values =
    'providerId' in result
      ? [result.providerId, null, tx.nowMs + PROVIDER_ID_LIFE_MS]
      : [null, JSON.stringify(result.error), tx.nowMs + REFUSAL_LIFE_MS];
  const sql = 'UPDATE uploads SET provider_id = ?, error = ?, until = ? WHERE media = ? AND number = ?';
  await tx.db.run(sql, ...values, result.media, result.number);
  await wakeWaiting(tx, 'upload', (number) => number === result.number);
});
