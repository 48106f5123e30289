import { hash } from 'node:crypto';
import type { Draft } from '../../core/draft.js';
import { costOf, type Details } from '../../core/message.js';
import { invalid } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import { contactOf } from '../../recipients/phones/contact.js';
import { isObject, nestsPast } from '../../schema/json.js';
import { parseDuration, parseTimestamp } from '../../schema/scalars.js';
import { inspectContent, MAX_CONTENT_CHARS } from '../../whatsapp/content.js';
import { actingTenant, type Caller, numberFor } from '../tenants/caller.js';
import type { SendRequest } from './schemas.js';

const MAX_METADATA_CHARS = 4096;
const MAX_METADATA_NESTING = 16;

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
  const { template, workClass, mediaIds } = inspectContent(request.content, `${at}content`);
  const content = contentJsonOf(request.content, `${at}content`);
  const draft: Draft = { tenant, number, contact, content, cost: costOf(workClass), template: template?.name };

  const { idempotencyKey, sendAt, expiresAt, ttl, lane, metadata, after } = request;
  if ((idempotencyKey ?? sendAt ?? expiresAt ?? ttl ?? lane ?? metadata ?? after ?? mediaIds[0]) === undefined)
    return draft;
  const times = timesOf(request, at);
  const details: Details = {};
  if (metadata !== undefined) details.metadata = metadataOf(metadata, `${at}metadata`);
  if (after) details.afterDelivered = true;
  if (expiresAt ?? ttl) details.ownDeadline = true;
  if (idempotencyKey) details.fingerprint = fingerprintOf([number, contact, request.content, times, lane, details]);
  draft.options = { lane, idempotencyKey, mediaIds, details, ...times };
  return draft;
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
  if (!nestsPast(metadata, MAX_METADATA_NESTING)) return JSON.parse(jsonOf(metadata, MAX_METADATA_CHARS, path));
  throw invalid([{ path, message: `nests deeper than ${MAX_METADATA_NESTING} levels. Flatten it.` }]);
}

export function contentJsonOf(content: unknown, path: string): string {
  return jsonOf(content, MAX_CONTENT_CHARS, path);
}

function jsonOf(value: unknown, maxChars: number, path: string): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(value);
  } catch {}
  if (json === undefined) throw invalid([{ path, message: 'cannot be written as JSON. Use plain data.' }]);
  if (json.length > maxChars)
    throw invalid([{ path, message: `is longer than ${maxChars} characters as JSON. Shorten it.` }], 'too_large');
  return json;
}

/** The same for two requests that differ only in the order of their keys. */
function fingerprintOf(parts: unknown[]): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return hash('sha256', JSON.stringify(parts, sorted), 'base64url').slice(0, 22);
}
