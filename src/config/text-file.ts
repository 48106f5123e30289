import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

/** Undefined if it is larger than `maxMib`. Fails with the system's or the decoder's error. */
export async function readUtf8File(path: string, maxMib: number): Promise<string | undefined> {
  const maxBytes = maxMib * 2 ** 20;
  const bytes = await buffer(createReadStream(path, { end: maxBytes }));
  return bytes.length > maxBytes ? undefined : new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}
