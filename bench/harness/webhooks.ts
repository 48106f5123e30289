import { createHmac } from 'node:crypto';
import { APP_SECRET, EVENT_KEY } from './config.js';

// What the provider posts to a sender, and how a sender signs what it posts to a tenant.

export const WABA_ID = '100000000000001';
export const STATUSES = ['sent', 'delivered', 'read'];
const PRICING = ',"pricing":{"billable":true,"pricing_model":"PMP","type":"regular","category":"marketing"}';

export interface Send {
  phoneNumberId: string;
  /** With its plus sign. */
  to: string;
  wamid: string | undefined;
  callbackData?: string | undefined;
}

const nowSeconds = (): number => Math.floor(Date.now() / 1000);

// Written as text, which costs the provider a fraction of JSON.stringify.
function webhook(phoneNumberId: string, waId: string, update: string): string {
  return `{"object":"whatsapp_business_account","entry":[{"id":"${WABA_ID}","changes":[{"field":"messages","value":{"messaging_product":"whatsapp","metadata":{"display_phone_number":"15550100001","phone_number_id":"${phoneNumberId}"},"contacts":[{"wa_id":"${waId}","user_id":"IN.${waId}0001"}],${update}}}]}]}`;
}

/** `details` are more fields of the status, each after a comma. */
export function statusWebhook(send: Send, status: string, details = status === 'read' ? '' : PRICING): string {
  const waId = send.to.slice(1);
  const callback = send.callbackData ? `,"biz_opaque_callback_data":"${send.callbackData}"` : '';
  const fields = `"id":"${send.wamid}","status":"${status}","timestamp":"${nowSeconds()}","recipient_id":"${waId}"`;
  return webhook(send.phoneNumberId, waId, `"statuses":[{${fields}${callback}${details}}]`);
}

export function inboundWebhook(phoneNumberId: string, contact: string, index: number): string {
  const from = contact.slice(1);
  const text = { body: `Ticket #${index}` };
  const message = { from, id: `wamid.IN${index}`, timestamp: String(nowSeconds()), type: 'text', text };
  return webhook(phoneNumberId, from, `"messages":[${JSON.stringify(message)}]`);
}

export function webhookSignature(body: string | Buffer): string {
  return `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`;
}

/** As `receiveWebhook` takes it. */
export function signed(body: string): { app: string; body: Buffer; signature: string } {
  return { app: 'main', body: Buffer.from(body), signature: webhookSignature(body) };
}

/** As Standard Webhooks. */
export function eventSignature(id: string, timestamp: string, body: string): string {
  return `v1,${createHmac('sha256', EVENT_KEY).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
}
