import { templateSubject } from '../../../core/hold.js';
import { numbersWithId } from '../../../core/lookups.js';
import { addressOf, type Message } from '../../../core/message.js';
import type { News } from '../../../core/news.js';
import type { NumberSettings } from '../../../core/settings.js';
import { isoTime } from '../../../core/time.js';
import { applyStatuses, type Status } from '../../../dispatch/queries/statuses.js';
import { holdTemplate, reopenTemplate } from '../../../dispatch/queries/template-holds.js';
import { parseJson } from '../../../schema/json.js';
import { merged } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { readWebhook, type Update } from '../../../whatsapp/webhook.js';
import { setPreference } from '../../consent/queries/opt-outs.js';
import { takeInbound } from '../../conversations/queries/inbound.js';
import { learnAliases } from '../../conversations/queries/people.js';
import { raiseAlert, raiseUnnamedAlert } from '../../events/queries/alerts.js';
import { emitEvent, Outgoing } from '../../events/queries/log.js';

/** About what one update takes in a webhook's body. */
const UPDATE_BYTES = 500;

export interface Webhook {
  app: string;
  /** Its signature has been checked. It is parsed here, away from the scheduler's thread. */
  body: string;
}

interface Arrival {
  app: string;
  update: Update;
  /** Those of the app's numbers that it concerns. */
  numbers: NumberSettings[];
  status?: Status;
}

export const take = merged(
  async (tx, webhooks: Webhook[]): Promise<undefined[]> => {
    const arrivals = webhooks.flatMap((webhook) => arrivalsIn(tx, webhook));
    const messages = await applyStatuses(
      tx,
      arrivals.flatMap(({ status }) => status ?? []),
    );
    for (const arrival of arrivals) {
      const { update, numbers, status } = arrival;
      if (!status) for (const number of numbers) await hear(tx, number, update.news);
      forward(tx, arrival, status && messages.get(status));
    }
    return webhooks.map(() => undefined);
  },
  { background: true, size: ({ body }) => Math.ceil(body.length / UPDATE_BYTES) },
);

function arrivalsIn(tx: Transaction, { app, body }: Webhook): Arrival[] {
  const { updates, malformed } = readWebhook(parseJson(body));
  if (malformed > 0) {
    tx.announce({
      kind: 'log',
      level: 'warn',
      message: 'malformed items in a webhook were set aside',
      fields: { app, malformed },
    });
  }
  return updates.map((update) => {
    // An app's secret vouches only for that app's numbers.
    const named = numbersWithId(tx.settings.numbers, update.phoneNumberId ?? update.wabaId ?? '');
    const numbers = named.filter(({ account }) => tx.settings.accounts.get(account)?.app === app);
    const { news } = update;
    return {
      app,
      update,
      numbers,
      status: news.kind === 'status' && numbers[0] ? { number: numbers[0].name, news } : undefined,
    };
  });
}

async function hear(
  tx: Transaction,
  { name: number, account, tenants, wabaId }: NumberSettings,
  news: News,
): Promise<void> {
  switch (news.kind) {
    case 'inbound': {
      const { aliases, atMs, providerId, message, profileName = null } = news;
      if (!news.opensWindow) await learnAliases(tx, [{ account, aliases }]);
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
    case 'preference': {
      const people = await learnAliases(tx, [{ account, aliases: news.aliases }]);
      for (const contact of people.aliasesOf(account, news.aliases[0] as string)) {
        await setPreference(tx, {
          number,
          contact,
          source: 'provider',
          optedOut: news.marketing === 'stop',
          atMs: news.atMs,
        });
      }
      return;
    }
    case 'template':
      if (news.usable) return reopenTemplate(tx, number, templateSubject(news), false);
      return holdTemplate(tx, number, templateSubject(news), news.cause);
    case 'trouble':
      return tx.announce({ kind: 'trouble', number, outcome: news.outcome, ageMs: 0 });
    case 'restored':
      return tx.announce({ kind: 'restored', number });
    case 'advice': {
      const alert = { kind: 'provider_notice', message: news.message, number };
      const users = new Set(numbersWithId(tx.settings.numbers, wabaId ?? '').flatMap((each) => each.tenants));
      if (news.unnamed === undefined || users.size === 1) return raiseAlert(tx, tenants, alert);
      return raiseUnnamedAlert(tx, tenants, alert, { message: news.unnamed });
    }
    case 'status':
    case 'other':
      return;
  }
}

/** Passes an update on as the provider would have sent it, had the receiver sent the message itself. */
function forward(tx: Transaction, { app, update, numbers }: Arrival, message: Message | undefined): void {
  const ofApp = tx.settings.apps.get(app)?.forward ?? [];
  const targets = numbers.length > 0 ? numbers.flatMap((number) => number.forward ?? ofApp) : ofApp;
  const wanted = targets.filter(({ campaignStatuses }) => campaignStatuses || message?.laneReason !== 'campaign');
  // A status names the person, so none is stored for a message that has been erased.
  if (wanted.length === 0 || message?.contact === '') return;
  const body = update.envelope(message && (message.details.caller?.callbackData ?? null));
  const contact = 'aliases' in update.news ? update.news.aliases[0] : undefined;
  for (const url of new Set(wanted.map((target) => target.url)))
    tx.collector(Outgoing).add(['forward', app, url], body, contact);
}
