import type { Api } from '../harness/api.js';
import { inParallel } from '../harness/time.js';
import { type Send, STATUSES, signed, statusWebhook } from '../harness/webhooks.js';

type Webhook = ReturnType<typeof signed>;

let webhooks: Webhook[] = [];

/** Ahead of the clock, since the provider's work is not what is measured. */
export async function signStatuses(_: Api, sends: Send[]): Promise<void> {
  webhooks = STATUSES.flatMap((status) => sends.map((send) => signed(statusWebhook(send, status))));
}

export function postStatuses(api: Api, { clients }: { clients: number }): Promise<void> {
  return inParallel(clients, webhooks.length, (index) => api.receiveWebhook(webhooks[index] as Webhook));
}
