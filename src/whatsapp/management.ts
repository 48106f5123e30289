import { asObject, asText, type JsonObject } from '../schema/json.js';
import { describeError, outcomeOfError } from './errors.js';
import { allowanceWaitMs, type HeaderReader, retryAfterMs } from './hints.js';

const THROTTLE_WAIT_MS = 5 * 60_000;

/** Why a call other than a send failed. Undefined if it did not. */
export function readManagementFailure(status: number, body: JsonObject, header: HeaderReader) {
  if (status === 200 && ('id' in body || 'data' in body || body.success === true)) return undefined;
  const error = asObject(body.error);
  // The `message` of a refused template is only "Invalid parameter".
  const { code, message } = describeError({ ...error, error_data: asText(error.error_user_msg) ?? error.error_data });
  if (code === null)
    return { message: `The answer (HTTP ${status}) is not the Cloud API’s`, code, cause: 'unanswered' };
  const outcome = outcomeOfError(error, status);
  if (outcome.kind === 'held') return { message, code, cause: outcome.cause };
  if (outcome.kind !== 'throttled')
    return { message, code, cause: outcome.kind === 'rejected' ? 'refused' : 'deferred' };
  const waitMs = retryAfterMs(header) ?? allowanceWaitMs(header) ?? THROTTLE_WAIT_MS;
  return { message, code, cause: 'throttled', retryAfterMs: waitMs };
}
