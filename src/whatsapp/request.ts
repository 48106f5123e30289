import { createHmac } from 'node:crypto';
import type { AccountSettings, AppSettings, NumberSettings } from '../core/settings.js';
import { withMetasLanguage } from './content.js';
import { isUserId } from './recipient.js';

/** All that a thread needs to call the provider for one number. */
export interface Endpoint {
  origin: string;
  /** Such as `/v25.0`; never ends in a slash. */
  basePath: string;
  phoneNumberId: string;
  token: string;
  /** The `appsecret_proof`, for apps that require one. */
  proof: string | undefined;
}

/** `contentJson` is a JSON object with at least one key, as `JSON.stringify` writes it. It is spliced in, not parsed. */
export function requestBody(
  to: string,
  contentJson: string,
  callbackData: string,
  messagingAccountId?: string,
): string {
  const address = `"${isUserId(to) ? 'recipient' : 'to'}":${JSON.stringify(to)}`;
  // After the content, since a message that an earlier release stored may have its own.
  const account =
    messagingAccountId === undefined ? '' : `,"messaging_account_id":${JSON.stringify(messagingAccountId)}`;
  const callback = `"biz_opaque_callback_data":${JSON.stringify(callbackData)}`;
  return `{"messaging_product":"whatsapp","recipient_type":"individual",${address},${withMetasLanguage(contentJson).slice(1, -1)},${callback}${account}}`;
}

export function endpointOf(number: NumberSettings, account: AccountSettings, app: AppSettings | undefined): Endpoint {
  const { origin, pathname } = new URL(account.baseUrl);
  const token = number.token ?? account.token;
  const proof =
    account.appSecretProof && app ? createHmac('sha256', app.appSecret).update(token).digest('hex') : undefined;
  return { origin, basePath: pathname.replace(/\/$/, ''), phoneNumberId: number.phoneNumberId, token, proof };
}

/** The path and query of a Graph call. `relative` is such as `200000000000001/media`. */
export function graphPath(endpoint: Endpoint, relative: string, query?: Record<string, string>): string {
  const path = `${endpoint.basePath}${relative.startsWith('/') ? '' : '/'}${relative}`;
  if (query === undefined && endpoint.proof === undefined) return path;
  const search = new URLSearchParams(query);
  if (endpoint.proof !== undefined) search.set('appsecret_proof', endpoint.proof);
  return search.size === 0 ? path : `${path}${path.includes('?') ? '&' : '?'}${search}`;
}

export function sendPath(endpoint: Endpoint, marketing: boolean): string {
  return graphPath(endpoint, `${endpoint.phoneNumberId}/${marketing ? 'marketing_messages' : 'messages'}`);
}
