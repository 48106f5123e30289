import { sum } from '../../../core/collections.js';
import { FairlaneError } from '../../../core/refusal.js';
import type { RowWrite } from '../../../store/database.js';
import { LONG_RUNNING, LOOK_UP, MAX_ROWS, merged, procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, inInts, inTexts, sql } from '../../../store/sql.js';
import { selectMedia } from './files.js';

// A file is stored and read in chunks, behind dispatch, so a large one neither sits in memory nor delays a reply.

const ADD_FILE: RowWrite = {
  kind: 'insert',
  table: 'media',
  columns: { id: 'text', tenant: 'text', content_type: 'text', used_at: 'int' },
};
const SET_SIZE: RowWrite = { kind: 'update', table: 'media', columns: { size: 'int', id: 'text' } };
const ADD_CHUNK: RowWrite = {
  kind: 'insert',
  table: 'media_chunks',
  columns: { media: 'text', seq: 'int', bytes: 'bytes' },
};
const ADD_USAGE: RowWrite = {
  kind: 'insert',
  table: 'media_usage',
  columns: { tenant: 'text', bytes: 'int' },
  onConflict: '(tenant) DO UPDATE SET bytes = media_usage.bytes + excluded.bytes',
};

export interface Chunk {
  id: string;
  tenant: string;
  seq: number;
}

export interface NewChunk extends Chunk {
  contentType: string;
  bytes: Uint8Array;
  /** Of the whole file. It comes with the last chunk, and makes the file usable. */
  size: number | undefined;
}

/** The quota is counted by chunk, so that uploads under way count too. */
export const append = merged(
  async ({ db, settings, nowMs }, chunks: NewChunk[]): Promise<(FairlaneError | undefined)[]> => {
    const tenants = [...new Set(chunks.map(({ tenant }) => tenant))].sort();
    // Locks the tenants' rows, also those that do not exist yet.
    await db.write(
      ADD_USAGE,
      tenants.map((tenant) => [tenant, 0]),
    );
    const usedBytes = new Map(
      await db.tuples<[string, number]>(sql`SELECT tenant, bytes FROM media_usage WHERE tenant ${inTexts(tenants)}`),
    );
    const refusals = chunks.map(({ tenant, bytes }) => {
      const maxBytes = settings.tenants.get(tenant)?.maxMediaBytes ?? 0;
      const total = (usedBytes.get(tenant) ?? 0) + bytes.length;
      if (total > maxBytes) return overQuota(tenant, maxBytes);
      usedBytes.set(tenant, total);
      return undefined;
    });
    const taken = chunks.filter((_, index) => !refusals[index]);
    await db.write(
      ADD_USAGE,
      taken.map(({ tenant, bytes }) => [tenant, bytes.length]),
    );
    await db.write(
      ADD_FILE,
      taken.flatMap(({ id, tenant, contentType, seq }) => (seq === 0 ? [[id, tenant, contentType, nowMs]] : [])),
    );
    await db.write(
      ADD_CHUNK,
      taken.map(({ id, seq, bytes }) => [id, seq, bytes]),
    );
    await db.write(
      SET_SIZE,
      taken.flatMap(({ id, size }) => (size === undefined ? [] : [[size, id]])),
    );
    return refusals;
  },
  { ...LONG_RUNNING, size: ({ bytes }) => 4 + bytes.length / 1024 },
);

function overQuota(tenant: string, maxBytes: number): FairlaneError {
  const fix = 'Delete some with DELETE /v1/media/{id}, or raise maxMediaBytes.';
  return new FairlaneError('too_large', `Tenant ${tenant} may store ${maxBytes} bytes of attachments. ${fix}`);
}

/** Makes a file count as half received, so that no message can use it. Returns whether there was such a file. */
export const withdraw = procedure(async (tx, { id, tenant }: { id: string; tenant: string | undefined }) => {
  const file = (await selectMedia(tx, [id])).get(id);
  if (!file || (tenant !== undefined && file.tenant !== tenant)) return false;
  await tx.db.run(sql`UPDATE media SET size = NULL, used_at = 0 WHERE id = ${id}`);
  return true;
}, LONG_RUNNING);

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
}, LONG_RUNNING);

export const describe = procedure(async (tx, id: string) => (await selectMedia(tx, [id])).get(id), LOOK_UP);

export const chunk = procedure(
  async ({ db }, { id, seq }: Chunk): Promise<Uint8Array | undefined> => {
    const rows = await db.tuples<[Uint8Array]>(
      sql`SELECT bytes FROM media_chunks WHERE media = ${id} AND seq = ${seq}`,
    );
    return rows[0]?.[0];
  },
  // A reply may be waiting for it.
  { ...LOOK_UP, background: true, size: () => MAX_ROWS / 4 },
);
