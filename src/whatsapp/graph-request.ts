import { invalid } from '../core/refusal.js';
import { asText, type JsonObject } from '../schema/json.js';

const MAX_CALLBACK_CHARS = 512;
/** None of these can carry a message. */
const RECEIPT_FIELDS = new Set([
  ...['messaging_product', 'status', 'message_id', 'typing_indicator'],
  ...['messaging_account_id', 'recipient_type', 'to', 'recipient'],
]);

export interface GraphMessage {
  to: string;
  content: JsonObject;
  callbackData: string | undefined;
}

/** Read receipts and typing indicators come to the same URL as messages. */
export function isReceipt(body: JsonObject): boolean {
  if (!body.status && !body.typing_indicator) return false;
  const stray = Object.keys(body).find((field) => !RECEIPT_FIELDS.has(field));
  return stray === undefined || refuse(stray, 'has no place in a read receipt. Send a message in a call of its own.');
}

/** Takes Meta's request apart: the addressing, which fairlane writes anew, and the content. Credentials are not kept. */
export function readGraphMessage(body: JsonObject, messagingAccountId: string | undefined): GraphMessage {
  // Some clients write null for a field that they do not use.
  const given = Object.fromEntries(Object.entries(body).filter(([, value]) => value !== null));
  const { messaging_product, recipient_type, to, recipient, biz_opaque_callback_data: callbackData, ...rest } = given;
  const { access_token: _token, appsecret_proof: _proof, messaging_account_id: account, ...content } = rest;
  if (account !== undefined && String(account) !== messagingAccountId)
    refuse('messaging_account_id', 'is not this number’s messagingAccountId. Set it there, or leave it out.');
  if (messaging_product !== 'whatsapp') refuse('messaging_product', 'must be "whatsapp".');
  if ((asText(recipient_type) ?? 'individual').toLowerCase() !== 'individual')
    refuse('recipient_type', 'must be "individual". Send to a group through Meta directly.');
  const address = to || recipient;
  if (typeof address !== 'string' && typeof address !== 'number')
    refuse('to', 'is needed. Write an international number, or put a user id in recipient.');
  if (callbackData !== undefined && (typeof callbackData !== 'string' || callbackData.length > MAX_CALLBACK_CHARS))
    refuse('biz_opaque_callback_data', `must be text of at most ${MAX_CALLBACK_CHARS} characters.`);
  return { to: String(address), content, callbackData };
}

function refuse(path: string, message: string): never {
  throw invalid([{ path, message }]);
}
