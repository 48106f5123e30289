import { sum } from '../../../core/collections.js';
import type { ProviderError } from '../../../core/outcome.js';
import { FairlaneError } from '../../../core/refusal.js';
import { DAY_MS } from '../../../core/time.js';
import { wakeWaiting } from '../../../dispatch/queries/waking.js';
import { procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, inInts, sql } from '../../../store/sql.js';
import { type MediaFile, selectMedia } from './files.js';

/** The provider keeps an upload for 30 days. */
const PROVIDER_ID_LIFE_MS = 29 * DAY_MS;
const REFUSAL_LIFE_MS = 30_000;

// A file is stored and read in chunks, behind dispatch, so a large one neither sits in memory nor delays a reply.
const background = { background: true };

export const create = procedure(async (tx, { id, tenant, contentType }: Omit<MediaFile, 'size'>): Promise<void> => {
  await tx.db.run(sql`INSERT INTO media VALUES (${id}, ${tenant}, ${contentType}, NULL, ${tx.nowMs})`);
}, background);

interface Chunk {
  id: string;
  tenant: string;
  seq: number;
}

/** The quota is counted by chunk, so that uploads under way count too. */
export const append = procedure(
  async (tx, { id, tenant, seq, bytes }: Chunk & { bytes: Uint8Array }): Promise<void> => {
    await tx.db.run(sql`INSERT INTO media_usage VALUES (${tenant}, ${bytes.length})
    ON CONFLICT (tenant) DO UPDATE SET bytes = media_usage.bytes + excluded.bytes`);
    const [[usedBytes = 0] = []] = await tx.db.tuples<[number]>(
      sql`SELECT bytes FROM media_usage WHERE tenant = ${tenant}`,
    );
    const maxBytes = tx.settings.tenants.get(tenant)?.maxMediaBytes ?? 0;
    if (usedBytes > maxBytes) {
      const fix = 'Delete some with DELETE /v1/media/{id}, or raise maxMediaBytes.';
      throw new FairlaneError('too_large', `Tenant ${tenant} may store ${maxBytes} bytes of attachments. ${fix}`);
    }
    await tx.db.run(sql`INSERT INTO media_chunks VALUES (${id}, ${seq}, ${bytes})`);
  },
  background,
);

export const complete = procedure(async (tx, { id, size }: Pick<MediaFile, 'id' | 'size'>): Promise<void> => {
  await tx.db.run(sql`UPDATE media SET size = ${size} WHERE id = ${id}`);
}, background);

/** Makes a file count as half received, so that no message can use it. Returns whether there was such a file. */
export const withdraw = procedure(async (tx, { id, tenant }: { id: string; tenant: string | undefined }) => {
  const file = (await selectMedia(tx, [id])).get(id);
  if (!file || (tenant !== undefined && file.tenant !== tenant)) return false;
  await tx.db.run(sql`UPDATE media SET size = NULL, used_at = 0 WHERE id = ${id}`);
  return true;
}, background);

/** Deletes a few chunks at a time, and says whether there are more. */
export const discard = procedure(async (tx, id: string): Promise<boolean> => {
  const some = await tx.db.tuples<[seq: number, size: number]>(
    sql`SELECT seq, LENGTH(bytes) FROM media_chunks WHERE media = ${id} ORDER BY seq LIMIT 4 ${FOR_UPDATE}`,
  );
  if (some.length > 0) {
    const freedBytes = sum(some, ([, size]) => size);
    await tx.db.run(sql`DELETE FROM media_chunks WHERE media = ${id} AND seq ${inInts(some.map(([seq]) => seq))}`);
    await tx.db.run(sql`UPDATE media_usage SET bytes = bytes - ${freedBytes}
      WHERE tenant = (SELECT tenant FROM media WHERE id = ${id})`);
    return true;
  }
  await tx.db.run(sql`DELETE FROM uploads WHERE media = ${id}`);
  await tx.db.run(sql`DELETE FROM media WHERE id = ${id}`);
  return false;
}, background);

export const describe = procedure(async (tx, id: string) => (await selectMedia(tx, [id])).get(id), background);

export const chunk = procedure(async (tx, { id, seq }: Chunk): Promise<Uint8Array | undefined> => {
  return (
    await tx.db.tuples<[Uint8Array]>(sql`SELECT bytes FROM media_chunks WHERE media = ${id} AND seq = ${seq}`)
  )[0]?.[0];
}, background);

export type UploadResult = { media: string; number: string } & ({ providerId: string } | { error: ProviderError });

export const uploaded = procedure(async (tx, result: UploadResult): Promise<void> => {
  const change =
    'providerId' in result
      ? sql`provider_id = ${result.providerId}, error = NULL, until = ${tx.nowMs + PROVIDER_ID_LIFE_MS}`
      : sql`provider_id = NULL, error = ${JSON.stringify(result.error)}, until = ${tx.nowMs + REFUSAL_LIFE_MS}`;
  await tx.db.run(sql`UPDATE uploads SET ${change} WHERE media = ${result.media} AND number = ${result.number}`);
  await wakeWaiting(tx, 'upload', (number) => number === result.number);
});
