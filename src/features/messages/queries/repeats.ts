import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Draft } from '../../../core/draft.js';
import { type Details, NO_DETAILS } from '../../../core/message.js';
import { withSortedKeys } from '../../../schema/json.js';
import { namesOf } from '../../consent/queries/opt-outs.js';

/** What the first request with an idempotency key asked for. */
export interface FirstRequest {
  number: string;
  contact: string;
  content: string;
  details?: Details | undefined;
}

/**
 * Tells a repeat from another message under the same key. The order of an object's keys makes no difference.
 * Requests are compared only when a key comes again, so a new message pays nothing for it.
 */
export function isRepeatOf(first: FirstRequest, draft: Draft): boolean {
  const [was, is] = [first.details ?? NO_DETAILS, draft.options?.details ?? NO_DETAILS];
  if (was.fingerprint)
    return namesOf([draft.contact]).some((contact) => was.fingerprint === fingerprintOf({ ...draft, contact }));
  return (
    first.number === draft.number &&
    first.contact === draft.contact &&
    was.terms === is.terms &&
    was.afterDelivered === is.afterDelivered &&
    isSameJson(was.replacedContent ?? first.content, draft.content) &&
    isSameJson(was.fallback?.content ?? 'null', is.fallback?.content ?? 'null') &&
    isDeepStrictEqual(was.metadata, is.metadata)
  );
}

function isSameJson(a: string, b: string): boolean {
  return a === b || isDeepStrictEqual(JSON.parse(a), JSON.parse(b));
}

/** As version 0.1.0 stored it with each message that had a key. */
function fingerprintOf({ number, contact, content, options = {} }: Draft): string {
  const { sendAtMs, expiresAtMs, ttlMs, lane, details } = options;
  const times = { sendAtMs, expiresAtMs, ttlMs };
  const parts = [number, contact, JSON.parse(content), times, lane, { ...details, terms: undefined }];
  const json = JSON.stringify(parts, (_, value) => withSortedKeys(value));
  return hash('sha256', json, 'base64url').slice(0, 22);
}
