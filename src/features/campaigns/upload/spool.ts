import { addAbortListener } from 'node:events';
import { createWriteStream } from 'node:fs';
import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { DAY_MS } from '../../../core/time.js';
import { piecesOfFile, refuseOver, type UploadBody } from '../../../schema/upload.js';

const LIMIT = { bytes: 1024 ** 3, fix: "Remove the columns that you don't need, or upload it in parts." };
const PREFIX = 'fairlane-upload-';
const STALE_MS = DAY_MS;

/** A folder that only this user can read. A workbook is read out of order, so an upload has to be a file. */
export async function makePrivateFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), PREFIX));
  await removeFoldersLongBefore(folder).catch(() => {});
  return folder;
}

export function removeFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

export function refuseIfTooLarge(bytes: number): void {
  refuseOver(LIMIT, bytes);
}

export function spool(body: UploadBody, path: string, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    // The pipeline would wait for a source that has stalled.
    const listener = addAbortListener(signal, () => reject(signal.reason));
    pipeline(piecesOfFile(body, LIMIT), createWriteStream(path, { mode: 0o600 }), { signal })
      .then(resolve, reject)
      .finally(() => listener[Symbol.dispose]());
  });
}

/** A crash leaves its folder behind, with people's data in it. Age is by the disk's clock: a host's tests may fake ours. */
async function removeFoldersLongBefore(newFolder: string): Promise<void> {
  const staleMs = (await lstat(newFolder)).mtimeMs - STALE_MS;
  for (const name of (await readdir(tmpdir())).filter((each) => each.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name);
    if ((await lstat(folder)).mtimeMs < staleMs) await removeFolder(folder);
  }
}
