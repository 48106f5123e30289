import { asObject, asText, type JsonObject } from '../schema/json.js';
import { MEDIA_KINDS } from './media.js';

const ADDRESSING = new Set(['id', 'timestamp', 'from', 'from_user_id', 'from_parent_user_id']);

/** Where Meta serves the files that customers send. */
const MEDIA_HOST = /\.(?:fbsbx\.com|fbcdn\.net|whatsapp\.net)$/;

/** A customer's message in the shape of one that we send. */
export function inboundContent(message: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(message).filter(([field]) => !ADDRESSING.has(field)));
}

/** The provider's id of the file in a customer's message, if it has one. It is safe in a path. */
export function attachmentIdOf(message: JsonObject): string | undefined {
  const type = asText(message.type) ?? '';
  const id = MEDIA_KINDS.has(type) ? asText(asObject(message[type]).id) : undefined;
  return id !== undefined && /^[\w-]{1,256}$/.test(id) ? id : undefined;
}

/** A download carries the access token, so it may go only to Meta, or to where the account's calls go anyway. */
export function isMediaUrl({ origin, protocol, hostname, port }: URL, baseOrigin: string): boolean {
  return origin === baseOrigin || (protocol === 'https:' && port === '' && MEDIA_HOST.test(hostname));
}

export function readReceipt(providerId: string, typing: boolean, messagingAccountId: string | undefined): object {
  return {
    messaging_product: 'whatsapp',
    status: 'read',
    message_id: providerId,
    typing_indicator: typing ? { type: 'text' } : undefined,
    messaging_account_id: messagingAccountId,
  };
}
