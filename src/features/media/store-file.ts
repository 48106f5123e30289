import { randomBytes } from 'node:crypto';
import { invalid } from '../../core/refusal.js';
import type { Context } from '../../runtime/context.js';
import { piecesOfFile, type UploadBody } from '../../schema/upload.js';
import { MEDIA_TYPES, mediaTypeOf } from '../../whatsapp/media.js';
import { actingTenant, type Caller, notFound } from '../tenants/caller.js';
import type { MediaView } from './schemas.js';

const CHUNK_BYTES = 256 * 1024;

export interface MediaUpload {
  tenant?: string | undefined;
  contentType: string | undefined;
  body: UploadBody;
}

/** Streams a file into the store. One that breaks off, or is too large, leaves nothing behind. */
export async function uploadMedia(
  { settings, store }: Context,
  caller: Caller,
  upload: MediaUpload,
): Promise<MediaView> {
  const tenant = actingTenant(settings, caller, upload.tenant);
  const type = mediaTypeOf(upload.contentType ?? '');
  if (!type) {
    const known = MEDIA_TYPES.map(({ contentType }) => contentType).join(', ');
    throw invalid([{ path: 'Content-Type', message: `is not one that WhatsApp takes. Write one of ${known}.` }]);
  }

  const { contentType, limitBytes } = type;
  const limit = { bytes: limitBytes, fix: `WhatsApp takes no more as ${contentType}. Send a smaller file.` };
  const id = `med_${randomBytes(12).toString('hex')}`;
  let size = 0;
  try {
    for await (const { bytes, isLast } of inChunks(piecesOfFile(upload.body, limit))) {
      const seq = size / CHUNK_BYTES;
      size += bytes.length;
      await store.media.append({ id, tenant, contentType, seq, bytes, size: isLast ? size : undefined });
    }
  } catch (error) {
    while (await store.media.discard(id).catch(() => false));
    throw error;
  }
  return { id, contentType, size };
}

/** A message that still names the file fails as `media_missing`. */
export async function deleteMedia({ store }: Context, { tenant }: Caller, text: string): Promise<{ id: string }> {
  const id = String(text);
  if (!(await store.media.withdraw({ id, tenant }))) throw notFound('attachment');
  while (await store.media.discard(id));
  return { id };
}

/** Each chunk has a buffer of its own, since a view would take all of its parent to the store's thread. */
async function* inChunks(pieces: AsyncIterable<Uint8Array>): AsyncIterable<{ bytes: Uint8Array; isLast: boolean }> {
  let chunk = new Uint8Array(CHUNK_BYTES);
  let filled = 0;
  for await (const piece of pieces) {
    for (let rest = piece; rest.length > 0; ) {
      if (filled === CHUNK_BYTES) {
        yield { bytes: chunk, isLast: false };
        chunk = new Uint8Array(CHUNK_BYTES);
        filled = 0;
      }
      const fitting = rest.subarray(0, CHUNK_BYTES - filled);
      chunk.set(fitting, filled);
      filled += fitting.length;
      rest = rest.subarray(fitting.length);
    }
  }
  yield { bytes: chunk.slice(0, filled), isLast: true };
}
