/** Meta's codes: the HTTP status that each comes under, and a title. The titles are ours, as no client may rely on them. */
const ERRORS: Record<number, [status: number, title: string]> = {
  0: [401, 'Authentication failed'],
  1: [400, 'Unknown fault'],
  2: [503, 'Service temporarily unavailable'],
  3: [500, 'Capability missing'],
  4: [400, 'Application call limit reached'],
  10: [403, 'Permission denied'],
  33: [400, 'Number deleted'],
  100: [400, 'Invalid parameter'],
  190: [401, 'Access token invalid or expired'],
  200: [403, 'Permission missing'],
  368: [403, 'Account restricted'],
  80007: [400, 'Account call limit reached'],
  80008: [400, 'Management call limit reached'],
  130429: [400, 'Throughput limit reached'],
  130472: [400, 'Recipient is in an experiment'],
  130497: [403, 'Country not allowed'],
  131000: [500, 'Something went wrong'],
  131005: [403, 'Access denied'],
  131008: [400, 'Required parameter missing'],
  131009: [400, 'Parameter value not valid'],
  131016: [500, 'Service unavailable'],
  131021: [400, 'Recipient is the sender'],
  131026: [400, 'Message undeliverable'],
  131030: [400, 'Recipient not on the allow list'],
  131031: [403, 'Account locked'],
  131042: [400, 'Payment problem'],
  131045: [500, 'Number registration fault'],
  131047: [400, 'Customer service window closed'],
  131048: [400, 'Messaging limit reached'],
  131049: [400, 'Marketing limit reached for this recipient'],
  131050: [400, 'Recipient stopped marketing messages'],
  131051: [400, 'Unsupported message type'],
  131053: [400, 'Media could not be used'],
  131056: [400, 'Pair limit reached'],
  131057: [500, 'Number in maintenance'],
  131062: [400, 'Message cannot go to a user id'],
  131207: [403, 'Group suspended'],
  131208: [429, 'Too many group operations'],
  132000: [400, 'Wrong number of template parameters'],
  132001: [404, 'Template does not exist'],
  132005: [400, 'Filled template too long'],
  132012: [400, 'Template parameter has the wrong format'],
  132015: [400, 'Template paused'],
  132016: [400, 'Template disabled'],
  132018: [400, 'Template parameter not valid'],
  133004: [503, 'Server unavailable'],
  133010: [400, 'Number not registered'],
  134100: [400, 'Not a marketing template'],
  134102: [500, 'Template unavailable for marketing'],
  135000: [400, 'Request dropped'],
};

const UNLISTED: [number, string] = [400, 'Request failed'];
const TRANSIENT = new Set([2, 4, 17, 80007]);
export const THROTTLING = new Set([4, 80007, 80008, 130429, 131056]);

/** Why a request is refused. A value and not an exception: a throttled benchmark makes thousands a second. */
export interface Refusal {
  code: number;
  details?: string;
  subcode?: number;
  status?: number;
  retryAfterSeconds?: number;
  headers?: Record<string, string>;
}

export function unknownObject(id: string): Refusal {
  return { code: 100, subcode: 33, details: `Object ${id} does not exist, or this token cannot reach it.` };
}

export function httpStatusOf(code: number): number {
  return (ERRORS[code] ?? UNLISTED)[0];
}

function titleOf(code: number): string {
  return (ERRORS[code] ?? UNLISTED)[1];
}

export function replyError({ code, details, subcode }: Refusal): object {
  return {
    message: `(#${code}) ${titleOf(code)}`,
    type: 'OAuthException',
    code,
    error_subcode: subcode,
    is_transient: TRANSIENT.has(code) || undefined,
    error_data: details && { messaging_product: 'whatsapp', details },
    fbtrace_id: 'Amock',
  };
}

export function webhookError({ code, details }: Refusal): object {
  const title = titleOf(code);
  return { code, title, message: title, error_data: { details: details ?? title } };
}
