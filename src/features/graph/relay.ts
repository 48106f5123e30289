import { Readable } from 'node:stream';
import { FairlaneError } from '../../core/refusal.js';
import type { AccountSettings } from '../../core/settings.js';
import type { JsonObject } from '../../schema/json.js';
import type { Service } from '../../service/service.js';
import { type GraphAnswer, isMetaError } from '../../whatsapp/graph-answers.js';
import { chunksOf, type IncomingCall } from './call.js';

/** The provider's largest file, and the form around it. */
const MAX_BYTES = 101 * 1024 * 1024;
const TIMEOUT_MS = 5 * 60_000;

// Lists, so that neither cookies nor a header that overrides the method or the path can get through.
const REQUEST_HEADERS = /^(authorization|accept|user-agent|content-(type|length)|file_offset)$/;
const REPLY_HEADERS = /^(content-type|retry-after|www-authenticate|facebook-api-version|x-fb-.*|x-.*-usage)$/;

/** Passes a call on with the caller's own credential. `json` stands for a body that has been read already. */
export async function relay(
  { engine }: Service,
  { baseUrl }: AccountSettings,
  relative: string,
  call: IncomingCall,
  json?: JsonObject,
): Promise<GraphAnswer> {
  const headers = only(REQUEST_HEADERS, call.headers);
  // Written out again, so that the provider cannot find in it what our parser passed over, such as a repeated key.
  const text = json && JSON.stringify(json);
  if (text)
    Object.assign(headers, { 'content-type': 'application/json', 'content-length': `${Buffer.byteLength(text)}` });
  const body = text ?? (call.body && Readable.from(chunksOf(call, MAX_BYTES), { objectMode: false }));
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([call.signal, timeout]);
  const reply = await engine.graph
    .relay(baseUrl, relative, { method: call.method, headers, body, signal })
    .catch((error: Error & { code?: string }) => {
      if (error instanceof FairlaneError) throw error;
      throw unanswered(timeout.aborted ? `not within ${TIMEOUT_MS} ms` : (error.code ?? error.name));
    });
  if (reply.status >= 300 && !isMetaError(reply.status, reply.body.toString()))
    throw unanswered(`HTTP ${reply.status}`);
  return { ...reply, headers: only(REPLY_HEADERS, reply.headers) };
}

function only(names: RegExp, headers: IncomingCall['headers']): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => names.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

function unanswered(cause: string): FairlaneError {
  return new FairlaneError('provider_error', `The relayed call got no answer from Meta (${cause}).`);
}
