import { flatMap } from '../../../core/collections.js';
import { numbersWithId } from '../../../core/lookups.js';
import type { NumberSettings } from '../../../core/settings.js';
import { applyStatuses, type ReceivedStatus } from '../../../dispatch/queries/statuses.js';
import { parseJson } from '../../../schema/json.js';
import { merged } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { readWebhook, type WebhookItem } from '../../../whatsapp/webhook.js';
import { notePreference } from '../../consent/queries/inbound.js';
import { receive } from '../../conversations/queries/receive.js';
import { inRounds, lockSubjects, type Subject } from '../../conversations/queries/rounds.js';
import { applyAccountUpdate } from '../../provider/queries/account-updates.js';
import { type Arrival, forward } from './forward.js';

/** About what one item takes in a webhook's body. */
const ITEM_BYTES = 500;

export interface Webhook {
  app: string;
  /** Its signature has been checked. It is parsed here, away from the scheduler's thread. */
  body: string;
  /** Whom it concerns, if it is known to hold one item that is only forwarded. A chat history can be megabytes. */
  unread?: Pick<WebhookItem, 'wabaId' | 'phoneNumberId'> | undefined;
  /** It goes into the next commit, ahead of the statuses that wait. */
  isUrgent: boolean;
}

/** The owner of the calls for webhooks that are not urgent, which so keep their order. No tenant has this name. */
export const IN_ORDER = '/webhooks';

export const take = merged(
  async (tx, webhooks: Webhook[]): Promise<undefined[]> => {
    await applyWebhooks(tx, webhooks);
    return webhooks.map(() => undefined);
  },
  {
    background: ({ isUrgent }) => !isUrgent,
    // It takes more round trips than a reply, which waits for it only if it is to the same person.
    connection: ({ isUrgent }) => (isUrgent ? 'inbound' : undefined),
    owner: ({ isUrgent }) => (isUrgent ? undefined : IN_ORDER),
    size: ({ body }) => Math.ceil(body.length / ITEM_BYTES),
  },
);

export async function applyWebhooks(tx: Transaction, webhooks: Webhook[]): Promise<void> {
  const arrivals = flatMap(webhooks, (webhook) => arrivalsIn(tx, webhook));
  const statuses = arrivals.map(({ status }) => status).filter((status) => status !== undefined);
  const messages = await applyStatuses(tx, statuses);
  const others = arrivals.filter(({ status }) => !status);
  await lockSubjects(tx, others.map(subjectOf));
  await inRounds(tx, others, subjectOf, ({ numbers, item }) => apply(tx, numbers, item));
  for (const arrival of arrivals) forward(tx, arrival, arrival.status && messages.get(arrival.status));
}

function subjectOf({ numbers, item: { update } }: Arrival): Subject | undefined {
  return 'aliases' in update ? { accounts: numbers.map(({ account }) => account), aliases: update.aliases } : undefined;
}

function arrivalsIn(
  tx: Transaction,
  { app, body, unread }: Webhook,
): (Arrival & { status: ReceivedStatus | undefined })[] {
  const { items, malformed } = unread
    ? { items: [{ ...unread, update: { kind: 'other' as const }, envelope: () => body }], malformed: 0 }
    : readWebhook(parseJson(body));
  if (malformed > 0) {
    const message = 'malformed items in a webhook were set aside';
    tx.announce({ kind: 'log', level: 'warn', message, fields: { app, malformed } });
  }
  return items.map((item) => {
    // An app's secret vouches only for that app's numbers.
    const named = numbersWithId(tx.settings.numbers, item.phoneNumberId ?? item.wabaId ?? '');
    const numbers = named.filter(({ account }) => tx.settings.accounts.get(account)?.app === app);
    const { update } = item;
    const status = update.kind === 'status' && numbers[0] ? { number: numbers[0].name, update } : undefined;
    return { app, item, numbers, status };
  });
}

async function apply(
  tx: Transaction,
  numbers: NumberSettings[],
  { update, atMs = tx.nowMs }: WebhookItem,
): Promise<void> {
  switch (update.kind) {
    case 'inbound':
    case 'call':
    case 'echo':
      for (const number of numbers) await receive(tx, number, update);
      return;
    case 'preference':
      for (const { name } of numbers) await notePreference(tx, name, update);
      return;
    case 'status':
    case 'other':
      return;
    default:
      return applyAccountUpdate(tx, numbers, update, Math.min(atMs, tx.nowMs));
  }
}
