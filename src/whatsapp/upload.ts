import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { asObject, asText, parseJson } from '../schema/json.js';

/** The form that the media endpoint takes. Written out, since `FormData` would need the whole file in memory. */
export function uploadForm(
  file: { id: string; contentType: string; size: number },
  chunks: AsyncIterable<Uint8Array>,
): { stream: Readable; headers: Record<string, string> } {
  const boundary = randomBytes(16).toString('hex');
  const part = (disposition: string): string => `--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\n`;
  const head = Buffer.from(
    `${part('name="messaging_product"')}\r\nwhatsapp\r\n${part('name="type"')}\r\n${file.contentType}\r\n` +
      `${part(`name="file"; filename="${file.id}"`)}Content-Type: ${file.contentType}\r\n\r\n`,
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  async function* form(): AsyncIterable<Uint8Array> {
    yield head;
    yield* chunks;
    yield tail;
  }
  const length = String(head.length + file.size + tail.length);
  const headers = { 'content-type': `multipart/form-data; boundary=${boundary}`, 'content-length': length };
  return { stream: Readable.from(form(), { objectMode: false }), headers };
}

export function uploadedId(replyBody: string): string | undefined {
  return asText(asObject(parseJson(replyBody)).id);
}
