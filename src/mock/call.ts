import { createHmac } from 'node:crypto';
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { httpStatusOf, type Refusal, replyError, THROTTLING } from './errors.js';
import type { Json } from './ledger.js';
import { wabaIdOf } from './numbers.js';
import { appSecretOf, type MockOptions } from './options.js';

const MAX_JSON_BYTES = 1024 * 1024;
export const BAD_JSON = 'The body must be a JSON object of at most 1 MiB.';

/** One request to the Graph API, about the object `id`. */
export interface Call {
  request: IncomingMessage;
  response: ServerResponse;
  id: string;
  query: URLSearchParams | undefined;
}

export function tokenOf({ request, query }: Call): string {
  return request.headers.authorization?.match(/^(?:Bearer|OAuth) +(.+)/i)?.[1] ?? query?.get('access_token') ?? '';
}

export function checkCredentials(options: MockOptions, call: Call, token = tokenOf(call)): Refusal | undefined {
  if (token === '') return { code: 190 };
  if (options.tokens && !options.tokens.includes(token)) return { code: 190, subcode: 463 };
  if (!options.requireAppSecretProof) return undefined;
  const proof = createHmac('sha256', appSecretOf(options) ?? '')
    .update(token)
    .digest('hex');
  if (call.query?.get('appsecret_proof') === proof) return undefined;
  return { code: 100, details: 'appsecret_proof is missing or wrong.' };
}

/** Gives `undefined` for anything but a JSON object within the size limit. */
export function readJson(request: IncomingMessage, then: (body: Json | undefined) => void): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  request.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_JSON_BYTES) chunks.push(chunk);
  });
  request.on('end', () => then(bytes <= MAX_JSON_BYTES ? parseObject(Buffer.concat(chunks).toString()) : undefined));
}

export function writeJson(response: ServerResponse, status: number, body: object, extra?: OutgoingHttpHeaders): void {
  const json = JSON.stringify(body);
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json), ...extra };
  response.writeHead(status, headers).end(json);
}

export function answer(options: MockOptions, call: Call, body: object, headers?: OutgoingHttpHeaders): void {
  writeJson(call.response, 200, body, { ...usageHeaders(options, call), ...headers });
}

export function refuse(options: MockOptions, call: Call, refusal: Refusal): void {
  const throttling: MockOptions = THROTTLING.has(refusal.code) ? options : {};
  const status = refusal.status ?? throttling.throttleStatus ?? httpStatusOf(refusal.code);
  const waitSeconds = refusal.retryAfterSeconds ?? throttling.retryAfterSeconds;
  const retryAfter = waitSeconds === undefined ? undefined : { 'retry-after': String(waitSeconds) };
  const headers = { ...usageHeaders(options, call), ...retryAfter, ...refusal.headers };
  writeJson(call.response, status, { error: replyError(refusal) }, headers);
}

function usageHeaders(options: MockOptions, call: Call): OutgoingHttpHeaders | undefined {
  if (!options.usageHeaders) return undefined;
  const { percent = 1, regainAccessMinutes = 0, appPercent = 1 } = options.usageHeaders;
  const counters = (used: number): object => ({ call_count: used, total_cputime: used, total_time: used });
  const usage = { type: 'whatsapp', ...counters(percent), estimated_time_to_regain_access: regainAccessMinutes };
  return {
    'x-business-use-case-usage': JSON.stringify({ [wabaIdOf(options, call.id)]: [usage] }),
    'x-app-usage': JSON.stringify(counters(appPercent)),
  };
}

export function parseObject(text: string): Json | undefined {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}
