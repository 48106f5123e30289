import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { person, SHOP_ID, text } from '../support/rig.js';

export const MESSAGES = `/v25.0/${SHOP_ID}/messages`;
export const TOKEN = 'token-main';
export const RECEIPT = { messaging_product: 'whatsapp', status: 'read', message_id: 'wamid.IN1' };

export const metaMessage = (fields = {}) => ({ messaging_product: 'whatsapp', to: person(1), ...text(), ...fields });

export const graphSend = (rig, fields = {}, key = TOKEN) => rig.http('POST', MESSAGES, metaMessage(fields), key);

export const messageOf = (rig, answer) => rig.sender.getMessage(answer.headers.get('fairlane-message-id'));

/** Unlike `fetch`, this sends the path as it is written, and can hang up. */
export function rawCall(rig, method, path, body = '', headers = {}) {
  // A connection of its own, since a call that promises more body than it sends leaves that one unusable.
  const call = request(rig.sender.url, {
    agent: false,
    method,
    path,
    headers: { authorization: `Bearer ${TOKEN}`, ...headers },
  });
  const answer = new Promise((resolve) => {
    call.on('response', async (response) => resolve({ status: response.statusCode, body: await json(response) }));
    call.on('error', resolve);
  });
  call.end(body);
  return Object.assign(answer, { hangUp: () => call.destroy() });
}
