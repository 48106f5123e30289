import type { Outcome } from '../core/outcome.js';
import { asList, asObject, asText, type JsonObject, parseJson } from '../schema/json.js';
import { codeOf, outcomeOfError } from './errors.js';
import { allowanceWaitMs, type HeaderReader, retryAfterMs } from './hints.js';
import { aliasOf } from './recipient.js';

/** What the HTTP reply to a send means. Never throws, whatever the body. */
export function readReply(status: number, body: string, header: HeaderReader, to: string): Outcome {
  const reply = asObject(parseJson(body));
  if (status >= 200 && status < 300) return readSuccess(status, reply, header, to);

  const code = codeOf(reply.error);
  // Some gateways write { "error": { "code": 502 } } too. Meta's codes never repeat the status.
  const fromMeta = code !== null && code !== status;
  const outcome = fromMeta ? outcomeOfError(reply.error, status) : outcomeOfForeignPage(status);
  if (outcome.kind !== 'throttled' && outcome.kind !== 'deferred' && outcome.kind !== 'held') return outcome;
  const hintMs = Math.max(retryAfterMs(header) ?? 0, allowanceWaitMs(header) ?? 0);
  return hintMs > 0 ? { ...outcome, retryAfterMs: hintMs } : outcome;
}

function readSuccess(status: number, reply: JsonObject, header: HeaderReader, to: string): Outcome {
  // A message held for quality assessment has an id too. It is Meta's to send, and must not be sent again.
  const { id, message_status } = asObject(asList(reply.messages)[0]);
  const providerId = asText(id);
  if (providerId === undefined) {
    return { kind: 'unknown', error: { code: null, message: `HTTP ${status} without a message id` } };
  }
  const outcome: Outcome = { kind: 'accepted', providerId };
  if (message_status === 'held_for_quality_assessment' || message_status === 'paused') outcome.heldByProvider = true;
  const contact = aliasOf(to) ?? to;
  const { wa_id, user_id } = asObject(asList(reply.contacts)[0]);
  const others = [aliasOf(wa_id), aliasOf(user_id)].filter((alias): alias is string => !!alias && alias !== contact);
  if (others.length > 0) outcome.aliases = [contact, ...others];
  const pauseAccountMs = allowanceWaitMs(header);
  if (pauseAccountMs !== undefined) outcome.pauseAccountMs = pauseAccountMs;
  return outcome;
}

/** A proxy or some other server answered. Its page is not kept: it may repeat the request. */
function outcomeOfForeignPage(status: number): Outcome {
  const error = { code: null, message: `HTTP ${status} without an error from Meta` };
  if (status === 429) return { kind: 'throttled', scope: 'number', error };
  // Holding the number would let one oversized message stop all the others.
  if (status === 413) return { kind: 'rejected', reason: 'too_large', blame: 'content', error };
  if (status >= 300 && status < 500) return { kind: 'held', scope: 'number', cause: 'bad_endpoint', error };
  return { kind: 'unknown', error };
}
