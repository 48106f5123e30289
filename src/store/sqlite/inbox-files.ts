import { readdirSync, realpathSync } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { basename, dirname } from 'node:path';

// The files of the inbox lie beside the store, as `fairlane.db-inbox-NUMBER`.

export const inboxPrefix = (store: string): string => `${realpathSync(store)}-inbox-`;

/** Oldest first. */
export function inboxNumbers(prefix: string): number[] {
  const start = basename(prefix);
  const ends = readdirSync(dirname(prefix)).flatMap((name) => (name.startsWith(start) ? name.slice(start.length) : []));
  return ends
    .filter((end) => /^\d+$/.test(end))
    .map(Number)
    .sort((a, b) => a - b);
}

/** Its calls take effect in order. */
export interface InboxFile {
  /** Resolves once the text would survive a power cut. */
  append(text: string): Promise<void>;
  close(): Promise<void>;
  remove(): Promise<void>;
}

export function inboxFile(path: string): InboxFile {
  let handle: FileHandle | undefined;
  // Once a write has failed, so do all after it, which would follow a torn line.
  let written = Promise.resolve();
  const unwritten: string[] = [];
  const write = async (): Promise<void> => {
    const isNew = !handle;
    handle ??= await open(path, 'as', 0o600);
    await Promise.all([
      writeDurably(handle, Buffer.from(unwritten.splice(0).join(''))),
      isNew && syncFolder(dirname(path)),
    ]);
  };
  const close = (): Promise<void> => written.catch(() => {}).then(() => handle?.close());
  return {
    append(text) {
      // Those that come during one write share the next.
      if (unwritten.push(text) === 1) written = written.then(write);
      return written;
    },
    close,
    remove: () => close().then(() => rm(path, { force: true })),
  };
}

/** The handle is in synchronous mode, which is enough except on macOS. */
async function writeDurably(handle: FileHandle, bytes: Buffer): Promise<void> {
  if ((await handle.write(bytes)).bytesWritten < bytes.length) throw new Error('the disk is full');
  if (process.platform === 'darwin') await handle.sync();
}

/** Makes a new file's name durable. Windows needs no such step, and allows none. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
