import { hash } from 'node:crypto';
import type { Draft } from '../../core/draft.js';
import { FairlaneError, invalid, type RefusalData } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import type { Rejection } from '../../features/brokers/queries/rejected.js';
import { draftOf } from '../../features/messages/drafts.js';
import { SendRequest } from '../../features/messages/schemas.js';
import { readContact } from '../../recipients/phones/contact.js';
import { checker } from '../../schema/checker.js';
import { isObject, jsonIn } from '../../schema/json.js';
import { refuseOver } from '../../schema/upload.js';

const BODY_LIMIT = { bytes: 1024 * 1024, fix: 'Send less.' };
const KEPT_BYTES = 64 * 1024;
const checkRequest = checker(SendRequest);

/** One message from a broker. */
export interface Delivery {
  body: Buffer;
  /** What finds it in the broker. Without one, `key` is made from the content, which a twin shares. */
  id: string | undefined;
  /** Its idempotency key, unless the body has one. */
  key: string;
  /** For one without an id: the broker says that it has never delivered it before. */
  isFirst?: boolean;
}

export type DeliveryFault = Pick<Rejection, 'code' | 'cause'>;

export const POSSIBLE_DUPLICATE: DeliveryFault = {
  code: 'possible_duplicate',
  cause:
    'It has no id, is marked as redelivered, and equals a stored message. If it is a new one, publish it with an id.',
};

export function faultOf({ code, message }: RefusalData): DeliveryFault {
  return { code, cause: message };
}

export function digestOf(parts: unknown[], body: Buffer): string {
  return hash('sha256', [...parts, body].join('\n'), 'base64url');
}

export function readDelivery(settings: Settings, tenant: string, delivery: Delivery): Draft | DeliveryFault {
  try {
    const request = parse(delivery.body);
    const needsKey = isObject(request) && request.idempotencyKey === undefined;
    const keyed = needsKey ? { ...request, idempotencyKey: delivery.key } : request;
    const draft = draftOf(settings, { tenant }, checkRequest(keyed));
    return needsKey && delivery.isFirst ? { ...draft, options: { ...draft.options, isNew: true } } : draft;
  } catch (error) {
    if (error instanceof FairlaneError) return faultOf(error);
    return { code: 'invalid_request', cause: `fairlane could not read it (${(error as Error).name}).` };
  }
}

function parse(body: Buffer): unknown {
  refuseOver(BODY_LIMIT, body.length);
  try {
    return jsonIn(body);
  } catch {
    // The parser's own words quote the text, and this refusal goes to the log.
    throw invalid([{ path: 'body', message: 'is not JSON in UTF-8.' }]);
  }
}

/** What is kept of a delivery that is set aside. */
export function recordOf(
  { id, key, body }: Delivery,
  queue: string,
): Pick<Rejection, 'messageId' | 'digest' | 'contact' | 'body'> {
  const kept = body.subarray(0, KEPT_BYTES);
  // By pattern, so that erasure also finds a body that is not JSON.
  const contact = readContact(/"to"\s*:\s*"?([^",}]{1,200})/.exec(kept.toString())?.[1] ?? '');
  return {
    messageId: id ?? null,
    digest: id === undefined ? null : digestOf([queue, key], kept),
    contact: typeof contact === 'string' ? contact : null,
    // A view would take the whole of the broker's buffer to the store's thread.
    body: new Uint8Array(kept),
  };
}
