import { createHmac } from 'node:crypto';
import type { LedgerEntry } from 'fairlane/mock';
import type { Api } from '../harness/api.js';
import { APP_SECRET } from '../harness/config.js';
import { inParallel } from '../harness/time.js';

type Send = Pick<LedgerEntry, 'phoneNumberId' | 'to' | 'callbackData'> & { wamid: string | undefined };
type Webhook = Parameters<Api['receiveWebhook']>[0];

const PRICING = { billable: true, pricing_model: 'PMP', type: 'regular', category: 'marketing' };

let signed: Webhook[] = [];

function webhookOf({ phoneNumberId, to, wamid, callbackData }: Send, status: string): Webhook {
  const [waId, timestamp] = [to.slice(1), String(Math.floor(Date.now() / 1000))];
  const update = { id: wamid, status, timestamp, recipient_id: waId, biz_opaque_callback_data: callbackData };
  const value = {
    messaging_product: 'whatsapp',
    metadata: { display_phone_number: '15550100001', phone_number_id: phoneNumberId },
    contacts: [{ wa_id: waId, user_id: `IN.${waId}0001` }],
    statuses: [status === 'read' ? update : { ...update, pricing: PRICING }],
  };
  const entry = [{ id: '100000000000001', changes: [{ field: 'messages', value }] }];
  const body = Buffer.from(JSON.stringify({ object: 'whatsapp_business_account', entry }));
  return { app: 'main', body, signature: `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}` };
}

/** Ahead of the clock, since the provider's work is not what is measured. */
export async function signStatuses(_: Api, sends: Send[]): Promise<void> {
  signed = ['sent', 'delivered', 'read'].flatMap((status) => sends.map((send) => webhookOf(send, status)));
}

export function postStatuses(api: Api, { clients }: { clients: number }): Promise<void> {
  return inParallel(clients, signed.length, (index) => api.receiveWebhook(signed[index] as Webhook));
}
