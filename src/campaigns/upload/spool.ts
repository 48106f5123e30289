import { addAbortListener } from 'node:events';
import { createWriteStream } from 'node:fs';
import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { invalid } from '../../core/refusal.js';

export const MAX_UPLOAD_BYTES = 1024 ** 3;
const PREFIX = 'fairlane-upload-';
const STALE_MS = 24 * 3_600_000;

export type UploadBody = Uint8Array | string | AsyncIterable<Uint8Array>;

/** Lends a folder that only this user can read. A workbook is read out of order, so an upload has to be a file. */
export async function withPrivateFolder<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), PREFIX));
  try {
    await removeFoldersLongBefore(folder).catch(() => {});
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function refuseIfTooLarge(bytes: number): void {
  if (!(bytes > MAX_UPLOAD_BYTES)) return;
  const message = `is over ${MAX_UPLOAD_BYTES} bytes. Remove the columns that you don't need, or upload it in parts.`;
  throw invalid([{ path: 'body', message }], 'too_large');
}

export function spool(body: UploadBody, path: string, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    // The pipeline would wait for a source that has stalled.
    const listener = addAbortListener(signal, () => reject(signal.reason));
    pipeline(piecesOf(body), createWriteStream(path, { mode: 0o600 }), { signal })
      .then(resolve, reject)
      .finally(() => listener[Symbol.dispose]());
  });
}

async function* piecesOf(body: UploadBody): AsyncGenerator<Uint8Array | string> {
  const pieces = typeof body === 'string' || body instanceof Uint8Array ? [body] : body;
  if (!Array.isArray(pieces) && typeof pieces?.[Symbol.asyncIterator] !== 'function') {
    throw invalid([{ path: 'body', message: 'is not a file’s contents. Give bytes, text or a stream.' }]);
  }
  let bytes = 0;
  for await (const piece of pieces) {
    bytes += Buffer.byteLength(piece);
    refuseIfTooLarge(bytes);
    yield piece;
  }
  if (bytes === 0) throw invalid([{ path: 'body', message: 'is empty. Send the file itself as the body.' }]);
}

/** A crash leaves its folder behind, with people's data in it. Age is by the disk's clock: a host's tests may fake ours. */
async function removeFoldersLongBefore(newFolder: string): Promise<void> {
  const staleMs = (await lstat(newFolder)).mtimeMs - STALE_MS;
  for (const name of (await readdir(tmpdir())).filter((each) => each.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name);
    if ((await lstat(folder)).mtimeMs < staleMs) await rm(folder, { recursive: true, force: true });
  }
}
