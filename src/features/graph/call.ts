import { buffer } from 'node:stream/consumers';
import { invalid } from '../../core/refusal.js';
import { isObject, type JsonObject, jsonIn, nestsPast } from '../../schema/json.js';
import { refuseOver, within } from '../../schema/upload.js';

const MAX_JSON_BYTES = 1024 * 1024;
const MAX_NESTING = 64;

/** A request that was meant for Meta, whether it came over HTTP or through `graphFetch`. */
export interface IncomingCall {
  method: string;
  /** The path and the query, not decoded. */
  url: string;
  /** With names in lower case. */
  headers: Record<string, string | string[] | undefined>;
  /** Read only once the caller has been let in. */
  body: AsyncIterable<Uint8Array> | undefined;
  /** Aborted when the caller hangs up. */
  signal: AbortSignal;
}

export async function* chunksOf({ body, headers }: IncomingCall, maxBytes: number): AsyncGenerator<Uint8Array> {
  const limit = { bytes: maxBytes, fix: 'Send less.' };
  refuseOver(limit, Number(headers['content-length']));
  yield* within(limit, body ?? []);
}

export async function jsonOf(call: IncomingCall): Promise<JsonObject> {
  const json = jsonIn(await buffer(chunksOf(call, MAX_JSON_BYTES)));
  if (isObject(json) && !nestsPast(json, MAX_NESTING)) return json;
  const message = `must be a JSON object, at most ${MAX_NESTING} levels deep. A form or a query cannot stand for it here.`;
  throw invalid([{ path: 'body', message }]);
}
