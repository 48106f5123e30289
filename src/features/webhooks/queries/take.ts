import { numbersWithId } from '../../../core/lookups.js';
import { addressOf } from '../../../core/message.js';
import { type ConversationUpdate, isAccountUpdate } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import { isoTime } from '../../../core/time.js';
import { applyStatuses, type Status } from '../../../dispatch/queries/statuses.js';
import { parseJson } from '../../../schema/json.js';
import { merged } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { readWebhook } from '../../../whatsapp/webhook.js';
import { notePreference } from '../../consent/queries/inbound.js';
import { takeInbound } from '../../conversations/queries/inbound.js';
import { learnAliases } from '../../conversations/queries/people.js';
import { emitEvent } from '../../events/queries/log.js';
import { applyAccountUpdate } from '../../provider/queries/account-updates.js';
import { type Arrival, forward } from './forward.js';

/** About what one item takes in a webhook's body. */
const ITEM_BYTES = 500;

export interface Webhook {
  app: string;
  /** Its signature has been checked. It is parsed here, away from the scheduler's thread. */
  body: string;
  /** It goes into the next commit, ahead of the statuses that wait. */
  isUrgent: boolean;
}

export const take = merged(
  async (tx, webhooks: Webhook[]): Promise<undefined[]> => {
    const arrivals = webhooks.flatMap((webhook) => arrivalsIn(tx, webhook));
    const statuses = arrivals.flatMap(({ status }) => status ?? []);
    const messages = await applyStatuses(tx, statuses);
    for (const arrival of arrivals) {
      const { numbers, status } = arrival;
      const { update } = arrival.item;
      if (isAccountUpdate(update)) await applyAccountUpdate(tx, numbers, update);
      else if (update.kind !== 'status' && update.kind !== 'other')
        for (const number of numbers) await applyToConversation(tx, number, update);
      forward(tx, arrival, status && messages.get(status));
    }
    return webhooks.map(() => undefined);
  },
  { background: ({ isUrgent }) => !isUrgent, size: ({ body }) => Math.ceil(body.length / ITEM_BYTES) },
);

function arrivalsIn(tx: Transaction, { app, body }: Webhook): (Arrival & { status: Status | undefined })[] {
  const { items, malformed } = readWebhook(parseJson(body));
  if (malformed > 0) {
    const message = 'malformed items in a webhook were set aside';
    tx.announce({ kind: 'log', level: 'warn', message, fields: { app, malformed } });
  }
  return items.map((item) => {
    // An app's secret vouches only for that app's numbers.
    const named = numbersWithId(tx.settings.numbers, item.phoneNumberId ?? item.wabaId ?? '');
    const numbers = named.filter(({ account }) => tx.settings.accounts.get(account)?.app === app);
    const { update } = item;
    const status = update.kind === 'status' && numbers[0] ? { number: numbers[0].name, news: update } : undefined;
    return { app, item, numbers, status };
  });
}

async function applyToConversation(
  tx: Transaction,
  { name: number, account, tenants }: NumberSettings,
  update: ConversationUpdate,
): Promise<void> {
  switch (update.kind) {
    case 'inbound': {
      const { aliases, atMs, providerId, message, profileName = null } = update;
      if (!update.opensWindow) await learnAliases(tx, [{ account, aliases }]);
      else if ((await takeInbound(tx, { number, aliases, atMs, providerId })).duplicate) return;
      const [contact = ''] = aliases;
      const userId = aliases.find((alias) => alias.includes('.')) ?? null;
      const data = {
        number,
        from: addressOf(contact),
        userId,
        profileName,
        at: isoTime(atMs),
        messageId: providerId ?? null,
        message,
      };
      return emitEvent(tx, tenants[0] as string, 'inbound', data, contact);
    }
    case 'preference':
      return notePreference(tx, number, update);
  }
}
