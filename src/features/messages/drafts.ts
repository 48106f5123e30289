import type { Draft } from '../../core/draft.js';
import { templateSubject } from '../../core/hold.js';
import { costOf, type Details } from '../../core/message.js';
import { invalid } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import { contactOf } from '../../recipients/phones/contact.js';
import { parseDuration } from '../../schema/duration.js';
import { isObject, nestsPast } from '../../schema/json.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { inspectContent, MAX_CONTENT_CHARS } from '../../whatsapp/content.js';
import { actingTenant, type Caller, numberFor } from '../tenants/caller.js';
import type { SendRequest } from './schemas.js';

const MAX_METADATA_CHARS = 4096;
const MAX_METADATA_NESTING = 16;
/** JSON's escape for U+0000, unless its backslash is itself escaped. */
const ESCAPED_NUL = /(?<!\\)(?:\\\\)*\\u0000/;

/** Checks all that a schema cannot. `at` goes before each field's name in a refusal, as in `messages[3].`. */
export function draftOf(
  settings: Settings,
  caller: Caller,
  request: SendRequest,
  at = '',
  defaultTenant?: string,
  readContact = contactOf,
): Draft {
  const tenant = actingTenant(settings, caller, request.tenant ?? defaultTenant, `${at}tenant`);
  const number = numberFor(settings, tenant, request.from, `${at}from`).name;
  const contact = readContact(request.to, `${at}to`);
  const { content, cost, template, mediaIds } = readContent(request.content, `${at}content`);
  const draft: Draft = { tenant, number, contact, content, cost, template };

  const { idempotencyKey, sendAt, expiresAt, ttl, lane, metadata, after, fallback } = request;
  if (
    (idempotencyKey ?? sendAt ?? expiresAt ?? ttl ?? lane ?? metadata ?? after ?? fallback ?? mediaIds[0]) === undefined
  )
    return draft;
  const { sendAtMs, expiresAtMs, ttlMs } = timesOf(request, at);
  const details: Details = {};
  if (metadata !== undefined) details.metadata = metadataOf(metadata, `${at}metadata`);
  if (after) details.afterDelivered = true;
  if (expiresAt ?? ttl) details.ownDeadline = true;
  if (fallback) details.fallback = fallbackOf(fallback, `${at}fallback`, mediaIds);
  if (idempotencyKey && (sendAt ?? expiresAt ?? ttl ?? lane))
    details.terms = [sendAtMs, expiresAtMs, ttlMs, lane].join();
  draft.options = { idempotencyKey, details };
  if (sendAt ?? expiresAt ?? ttl ?? lane ?? mediaIds[0])
    Object.assign(draft.options, { sendAtMs, expiresAtMs, ttlMs, lane, mediaIds });
  return draft;
}

/** What is checked is the JSON that will be stored, whatever getters, proxies or `toJSON` the value has. */
function readContent(value: unknown, path: string) {
  const content = contentJsonOf(value ?? null, path);
  const { template, workClass, mediaIds } = inspectContent(JSON.parse(content), path);
  return { content, cost: costOf(workClass), template: template && templateSubject(template), mediaIds };
}

/** Adds its attachments to `mediaIds`. The template may stand alone, without the message around it. */
function fallbackOf(value: unknown, path: string, mediaIds: string[]): Details['fallback'] {
  const plain: unknown = JSON.parse(contentJsonOf(value, path));
  const isBare = isObject(plain) && plain.type === undefined && plain.name !== undefined;
  const {
    content,
    cost,
    template,
    mediaIds: own,
  } = readContent(isBare ? { type: 'template', template: plain } : plain, path);
  if (template === undefined)
    throw invalid([{ path, message: 'is not a template. Only a template can go outside the 24-hour window.' }]);
  mediaIds.push(...own);
  return { content, cost, template };
}

function timesOf({ sendAt, expiresAt, ttl }: SendRequest, at: string) {
  const refuse = (field: string, message: string): never => {
    throw invalid([{ path: at + field, message }]);
  };
  const sendAtMs = sendAt === undefined ? undefined : parseTimestamp(sendAt, `${at}sendAt`);
  const expiresAtMs = expiresAt === undefined ? undefined : parseTimestamp(expiresAt, `${at}expiresAt`);
  const ttlMs = ttl === undefined ? undefined : parseDuration(ttl, `${at}ttl`);
  if (expiresAt && ttl) refuse('ttl', 'cannot stand beside expiresAt. Write one of the two.');
  if (ttlMs === 0) refuse('ttl', 'is zero, so the message could never go. Write a longer one, such as 30s.');
  if ((expiresAtMs ?? Infinity) <= (sendAtMs ?? 0)) refuse('expiresAt', 'is not after sendAt. Write a later time.');
  return { sendAtMs, expiresAtMs, ttlMs };
}

function metadataOf(metadata: unknown, path: string): unknown {
  const plain: unknown = JSON.parse(jsonOf(metadata, MAX_METADATA_CHARS, path));
  if (!nestsPast(plain, MAX_METADATA_NESTING)) return plain;
  throw invalid([{ path, message: `nests deeper than ${MAX_METADATA_NESTING} levels. Flatten it.` }]);
}

export function contentJsonOf(content: unknown, path: string): string {
  const json = jsonOf(content, MAX_CONTENT_CHARS, path);
  if (json.includes('\\u0000') && ESCAPED_NUL.test(json))
    throw invalid([{ path, message: 'holds the character U+0000. Remove it.' }]);
  return json;
}

function jsonOf(value: unknown, maxChars: number, path: string): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(value);
  } catch {}
  if (json === undefined) {
    const message = 'cannot be written as JSON. Use plain data, with no BigInt, no cycle and no deep nesting.';
    throw invalid([{ path, message }]);
  }
  if (json.length > maxChars)
    throw invalid([{ path, message: `is longer than ${maxChars} characters as JSON. Shorten it.` }], 'too_large');
  return json;
}
