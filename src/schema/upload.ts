import { invalid } from '../core/refusal.js';

/** A file's contents, from a request or from a program. */
export type UploadBody = Uint8Array | string | AsyncIterable<Uint8Array>;

export interface SizeLimit {
  bytes: number;
  /** Tells the sender of a larger body what to do. */
  fix: string;
}

export function refuseOver(limit: SizeLimit, bytes: number): void {
  if (bytes > limit.bytes)
    throw invalid([{ path: 'body', message: `is over ${limit.bytes} bytes. ${limit.fix}` }], 'too_large');
}

/** Passes a body on as it comes, and refuses it at the first piece that goes over the limit. */
export async function* within(
  limit: SizeLimit,
  pieces: Iterable<Uint8Array | string> | AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const piece of pieces) {
    const encoded = typeof piece === 'string' ? Buffer.from(piece) : piece;
    bytes += encoded.byteLength;
    refuseOver(limit, bytes);
    yield encoded;
  }
}

/** Like `within`, for a file, which cannot be empty. */
export async function* piecesOfFile(body: UploadBody, limit: SizeLimit): AsyncGenerator<Uint8Array> {
  const pieces = typeof body === 'string' || body instanceof Uint8Array ? [body] : body;
  if (!Array.isArray(pieces) && typeof pieces?.[Symbol.asyncIterator] !== 'function') {
    throw invalid([{ path: 'body', message: 'is not a file’s contents. Give bytes, text or a stream.' }]);
  }
  let isEmpty = true;
  for await (const piece of within(limit, pieces)) {
    isEmpty &&= piece.length === 0;
    yield piece;
  }
  if (isEmpty) throw invalid([{ path: 'body', message: 'is empty. Send the file itself as the body.' }]);
}
