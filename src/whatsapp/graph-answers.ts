import type { Ending } from '../core/ending.js';
import { formatId } from '../core/ids.js';
import type { ErrorCode, FairlaneError } from '../core/refusal.js';
import { asObject, isObject, parseJson } from '../schema/json.js';
import { isUserId } from './recipient.js';

// What a client that takes fairlane for Meta is told.

export interface GraphAnswer {
  status: number;
  headers: Record<string, string>;
  body: string | Uint8Array;
}

type Fault = [status: number, metaCode: number];

/** Clients know these two as "try again", and nothing was sent. */
const NOT_SENT_IN_TIME: Fault = [429, 130429];
const UNAVAILABLE: Fault = [503, 131016];
/** Meta's "generic user error", under a status that no HTTP library repeats by itself. */
const FINAL: Fault = [400, 135000];
const BROKEN: Fault = [500, 131000];

const FAULT_OF_CODE: Partial<Record<ErrorCode, Fault>> = {
  unauthorized: [401, 190],
  forbidden: [403, 10],
  too_large: [413, 100],
  queue_full: NOT_SENT_IN_TIME,
  provider_error: [502, 2],
  unavailable: UNAVAILABLE,
};
const INVALID_PARAMETER: Fault = [400, 100];

const JSON_TYPE = { 'content-type': 'application/json; charset=utf-8' };

/** Without a refusal, the fault is fairlane's own. */
export function refusalAnswer(refusal: FairlaneError | undefined): GraphAnswer {
  if (!refusal) return errorAnswer(BROKEN, 'fairlane failed. Its log has the cause.');
  return errorAnswer(FAULT_OF_CODE[refusal.code] ?? INVALID_PARAMETER, refusal.message);
}

/** `to` is as the caller wrote it, and `contact` as fairlane read it. */
export function endingAnswer(ending: Ending, to: string, contact: string): GraphAnswer {
  const id = formatId('msg', ending.id);
  const answer = verdictOn(ending, id, to, contact);
  return { ...answer, headers: { ...answer.headers, 'fairlane-message-id': id } };
}

/** Not a proxy's error page, and not a redirect. */
export function isMetaError(status: number, body: string): boolean {
  return status >= 400 && isObject(asObject(parseJson(body)).error);
}

function verdictOn({ state, reason, providerId, error, reply }: Ending, id: string, to: string, contact: string) {
  if (state === 'unknown') {
    const doubt = 'may have been delivered, because the provider’s answer was lost. Do not send it again blindly';
    return errorAnswer(
      FINAL,
      `The message ${doubt}: a status webhook settles it, and GET /v1/messages/${id} shows it.`,
    );
  }
  if (reason === 'caller_timeout') {
    return errorAnswer(NOT_SENT_IN_TIME, 'The message did not get its turn in time, and will not be sent. Try again.');
  }
  if (state === 'skipped') return errorAnswer(FINAL, `The message was not sent (${reason}).`);
  if (reply && (providerId || isMetaError(reply.status, reply.body))) return { ...reply, headers: JSON_TYPE };
  // A status webhook overtook the reply. If it told of a failure, the caller hears that by webhook, as it would from Meta.
  if (providerId) return acceptedAnswer(providerId, to, contact);
  if (error?.code != null) return errorAnswer([400, error.code], error.message);
  return errorAnswer(FINAL, `The message failed (${reason}). ${error?.message ?? ''}`.trim());
}

function acceptedAnswer(providerId: string, input: string, contact: string): GraphAnswer {
  const contacts = [{ input, [isUserId(contact) ? 'user_id' : 'wa_id']: contact }];
  const body = JSON.stringify({ messaging_product: 'whatsapp', contacts, messages: [{ id: providerId }] });
  return { status: 200, headers: JSON_TYPE, body };
}

function errorAnswer(fault: Fault, details: string): GraphAnswer {
  const [status, code] = fault;
  const isTransient = fault === NOT_SENT_IN_TIME || fault === UNAVAILABLE;
  const error = {
    message: `(#${code}) ${details}`,
    type: 'OAuthException',
    code,
    is_transient: isTransient,
    error_data: { messaging_product: 'whatsapp', details },
    fbtrace_id: 'fairlane',
  };
  const headers = isTransient ? { ...JSON_TYPE, 'retry-after': '1' } : JSON_TYPE;
  return { status, headers, body: JSON.stringify({ error }) };
}
