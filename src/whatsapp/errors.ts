import type { Blame, HoldScope, Outcome, ProviderError } from '../core/outcome.js';
import { MINUTE_MS } from '../core/time.js';
import { asObject, asText, type JsonObject } from '../schema/json.js';

type Failure = Extract<Outcome, { kind: 'throttled' | 'deferred' | 'held' | 'rejected' }>;
type Verdict<Each = Failure> = Each extends Failure ? Omit<Each, 'error'> : never;

const LONGEST_MESSAGE = 300;

function throttled(scope: 'number' | 'recipient' | 'account'): Verdict {
  return { kind: 'throttled', scope };
}

function deferred(limit?: { attempts: number; reason: string }): Verdict {
  return { kind: 'deferred', serverFault: false, ...(limit && { limit }) };
}

function held(scope: HoldScope, cause: string, retryAfterMs?: number): Verdict {
  return { kind: 'held', scope, cause, ...(retryAfterMs && { retryAfterMs }) };
}

function rejected(reason: string, blame: Blame): Verdict {
  return { kind: 'rejected', reason, blame };
}

const TOKEN_EXPIRED = held('token', 'token_expired');
const PERMISSION_MISSING = held('account', 'permission_missing');
const REFUSED = rejected('provider_refused', 'content');

/** Meta's error codes, for replies and webhooks alike. docs/reference/provider-errors.md explains each. */
export const ERROR_TABLE: [codes: number[], verdict: Verdict][] = [
  [[130429], throttled('number')],
  [[131056], throttled('recipient')],
  [[4, 17, 613, 80007, 80008], throttled('account')],

  [[1], deferred({ attempts: 3, reason: 'provider_error' })],
  [[2, 131000, 131016, 131208, 133004], deferred()],

  [[0, 190], TOKEN_EXPIRED],
  [[3, 10, 131005], PERMISSION_MISSING],
  [[368], held('waba', 'account_restricted')],
  [[131031], held('waba', 'account_locked')],
  [[131042], held('waba', 'payment_problem')],
  [[33], held('number', 'number_deleted')],
  [[131045, 133010], held('number', 'number_not_registered')],
  [[131037], held('number', 'display_name_needed')],
  [[131057], held('number', 'maintenance', MINUTE_MS)],
  [[2494100], held('number', 'maintenance', 3 * MINUTE_MS)],
  [[131048], held('outreach', 'messaging_limit')],
  [[131064], held('templates', 'templates_restricted')],
  [[132015], held('template', 'template_paused')],
  [[134101], held('template', 'template_syncing', 10 * MINUTE_MS)],
  [[132069], held('template', 'flow_throttled', 6 * MINUTE_MS)],

  [[132001], rejected('template_not_found', 'template')],
  [[132016], rejected('template_disabled', 'template')],
  [[132068], rejected('flow_blocked', 'template')],
  [[134102], rejected('template_unavailable', 'template')],
  [[131063], rejected('marketing_endpoint_needed', 'template')],
  [[131055, 134100], rejected('not_marketing', 'template')],
  [[131058], rejected('test_template', 'template')],

  [[132000, 132012, 132018], rejected('template_parameters', 'content')],
  [[132005], rejected('text_too_long', 'content')],
  [[132007], rejected('policy_violation', 'content')],
  [[100, 131009], rejected('invalid_parameter', 'content')],
  [[131008], rejected('missing_parameter', 'content')],
  [[131051], rejected('unsupported_type', 'content')],
  [[131052, 131053], rejected('media_unusable', 'content')],
  [[134011], rejected('payments_terms', 'content')],
  [[139200], rejected('direct_send_blocked', 'content')],
  [[135000], REFUSED],

  [[131047], rejected('window_closed', 'recipient')],
  [[131026], rejected('not_on_whatsapp', 'recipient')],
  [[131049], rejected('marketing_limit', 'recipient')],
  [[131050], { kind: 'rejected', reason: 'opted_out', blame: 'recipient', optsOut: true }],
  [[130472], rejected('marketing_experiment', 'recipient')],
  [[130403], rejected('blocked_by_business', 'recipient')],
  [[130497], rejected('country_restricted', 'recipient')],
  [[131021], rejected('sent_to_self', 'recipient')],
  [[131030], rejected('not_on_allow_list', 'recipient')],
  [[131062], rejected('phone_number_needed', 'recipient')],
  [[131070], rejected('thread_not_owned', 'recipient')],
  [[137000], rejected('identity_changed', 'recipient')],
  [[131060], rejected('message_unavailable', 'recipient')],
  [[131020, 131041, 131207], rejected('group_unavailable', 'recipient')],
];

const VERDICT_OF_CODE = new Map(ERROR_TABLE.flatMap(([codes, verdict]) => codes.map((code) => [code, verdict])));

/** These lie with the person, so another message would fail too. */
export const UNREACHABLE_REASONS: readonly string[] = [
  // Meta punishes a resend.
  'marketing_limit',
  'marketing_experiment',
  'not_on_whatsapp',
  'sent_to_self',
  'identity_changed',
];

/** The same message to the same person would end the same way, or should not be sent at all. */
const FINAL_REASONS = new Set([
  'opted_out',
  'cancelled',
  'taken_over',
  'caller_timeout',
  ...UNREACHABLE_REASONS,
  'phone_number_needed',
  'message_unavailable',
  'template_disabled',
  'test_template',
  'unsupported_type',
  'too_large',
]);

/** `error` is Meta's error object, from a reply (give its `httpStatus`) or from a webhook. */
export function outcomeOfError(error: unknown, httpStatus?: number): Outcome {
  const fields = asObject(error);
  const described = describeError(fields);
  const verdict = verdictOf(described.code, fields, httpStatus);
  if (verdict.kind === 'deferred') return { ...verdict, serverFault: isServerFault(httpStatus), error: described };
  return { ...verdict, error: described };
}

/** Whether a campaign's retry should requeue a row that ended for this reason. */
export function mayRetryLater(reason: string): boolean {
  return !FINAL_REASONS.has(reason);
}

export function codeOf(error: unknown): number | null {
  const { code } = asObject(error);
  if (typeof code === 'string' && /^\d{1,9}$/.test(code)) return Number(code);
  return typeof code === 'number' && Number.isInteger(code) && Math.abs(code) < 2 ** 31 ? code : null;
}

export function describeError(error: JsonObject): ProviderError {
  const summary = asText(error.message) ?? asText(error.title);
  const message = [...new Set([summary, detailsOf(error)])].filter(Boolean).join(': ') || 'No description was given';
  // Meta repeats a token that it cannot read.
  const shown = message.slice(0, LONGEST_MESSAGE).replace(/\bEAA\w{8,}|(?<=Malformed access token )\S{3,}/g, '…');
  return { code: codeOf(error), message: shown.replaceAll('\0', '') };
}

function verdictOf(code: number | null, error: JsonObject, httpStatus: number | undefined): Verdict {
  if (code === 100 && error.error_subcode === 33) return held('number', 'number_not_found');
  if (code === 131053 && /download|fetch/i.test(detailsOf(error) ?? '')) {
    return deferred({ attempts: 2, reason: 'media_unusable' });
  }
  if (code !== null && code >= 200 && code <= 299) return PERMISSION_MISSING;
  return (code === null ? undefined : VERDICT_OF_CODE.get(code)) ?? verdictOfNewCode(error, httpStatus);
}

/** Meta adds codes every few months. */
function verdictOfNewCode(error: JsonObject, httpStatus: number | undefined): Verdict {
  if (httpStatus === 429) return throttled('number');
  if (httpStatus === 401) return TOKEN_EXPIRED;
  return isServerFault(httpStatus) || error.is_transient === true ? deferred() : REFUSED;
}

function isServerFault(httpStatus: number | undefined): boolean {
  return httpStatus !== undefined && httpStatus >= 500;
}

function detailsOf({ error_data }: JsonObject): string | undefined {
  return asText(error_data) ?? asText(asObject(error_data).details);
}
