import { erase } from '../../../core/erasure.js';
import { numbersOfAccount, numbersOfTenant } from '../../../core/lookups.js';
import type { NumberSettings } from '../../../core/settings.js';
import { withTrunkZero } from '../../../recipients/phones/contact.js';
import { spellingsOf } from '../../../recipients/phones/renumbered.js';
import { parseJson } from '../../../schema/json.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { idsTo } from '../../../store/messages/search.js';
import { procedure } from '../../../store/procedure.js';
import { inTexts, raw, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { readWebhook, type WebhookItem } from '../../../whatsapp/webhook.js';
import { eraseRejected } from '../../brokers/queries/rejected.js';
import { eraseLeftOut } from '../../campaigns/queries/left-out.js';
import { hashOptOuts } from '../../consent/queries/opt-outs.js';
import { type Link, linksOf } from '../../conversations/queries/people.js';
import { eraseInbound } from '../../conversations/queries/received.js';
import { RecentNames } from '../../conversations/queries/windows.js';
import { eraseEvents } from '../../events/queries/cleanup.js';
import type { InboxEntry } from '../../webhooks/queries/inbox.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** A person was erased, for one tenant or all. The files that nodes hold for drafts may name them. */
    erased: { tenant: string | undefined; audience: 'everyone' };
  }
}

/** About 5 ms of work. */
const MESSAGES_SCRUBBED = 100;

/** The tables with a few rows for a person. `owner` is the column that says whose a row is. */
const TRACES: { table: string; column?: string; owner: 'tenant' | 'number' | 'account'; anySpelling?: true }[] = [
  { table: 'replies', owner: 'tenant' },
  { table: 'takeovers', owner: 'tenant' },
  { table: 'takeovers', owner: 'number' },
  { table: 'windows', owner: 'number' },
  // A limit counts a person under one spelling, whichever was written to.
  { table: 'fallbacks', owner: 'tenant', anySpelling: true },
  { table: 'marketing_sent', owner: 'tenant', anySpelling: true },
  { table: 'pair_limits', owner: 'number', anySpelling: true },
  { table: 'daily_recipients', owner: 'account', anySpelling: true },
  { table: 'aliases', column: 'alias', owner: 'account' },
];

const background = { background: true };

interface Person {
  aliases: string[];
  /** If set, only this tenant's data goes. */
  tenant: string | undefined;
}

/** Follows the aliases from account to account: all of them, or those that the tenant sends from. */
export const aliases = procedure(async (tx, { contact, tenant }: { contact: string; tenant: string | undefined }) => {
  const used = tenant === undefined ? undefined : accountsOf(numbersOfTenant(tx.settings.numbers, tenant));
  const found = new Set([contact, withTrunkZero(contact) ?? contact]);
  for (const name of found) {
    for (const [account, person, alias] of await tx.db.tuples<Link>(linksOf([name])))
      if (used?.has(account) ?? true) found.add(person).add(alias);
  }
  return [...found];
}, background);

/** Newest first, so that a message which leaves its conversation does not let the next one go. */
export const messages = procedure(async (tx, { aliases, tenant, beforeId }: Person & { beforeId: number }) => {
  const { ids, horizon } = await idsTo(tx.db, aliases, { after: 0, before: beforeId }, MESSAGES_SCRUBBED);
  const set = await MessageSet.byIds(tx, ids);
  const own = set.all().filter((message) => tenant === undefined || set.streamOf(message).tenant === tenant);
  for (const message of own) set.put(erase(message, tx.nowMs));
  await set.save();
  return { scrubbed: own.length, beforeId: horizon };
}, background);

/** What they wrote, and their rows that a campaign left out. Returns whether there may be more. */
export const rows = procedure(
  async (tx, { aliases, tenant }: Person) =>
    !(await eraseInbound(tx, aliases, tenant)) || eraseLeftOut(tx, aliases, tenant),
  background,
);

/** Events and forwards. Returns the id to go on from, if there may be more. */
export const events = procedure(async (tx, { aliases, tenant, afterId }: Person & { afterId: number }) => {
  if (tenant === undefined) return eraseEvents(tx, { aliases, afterId, only: undefined });
  return eraseEvents(tx, { aliases, afterId, only: { tenant, phoneNumberIds: unsharedIds(tx, tenant) } });
}, background);

/** Returns the items of these webhooks that are about others, each in a body of its own. */
export const keptWebhooks = procedure(async (tx, { aliases, tenant, entries }: Person & { entries: InboxEntry[] }) => {
  const ownIds = tenant === undefined ? undefined : unsharedIds(tx, tenant);
  const covers = (id: string | undefined): boolean => ownIds?.some((own) => own === id) ?? true;
  const isTheirs = ({ update, phoneNumberId }: WebhookItem): boolean =>
    'aliases' in update && update.aliases.some((alias) => aliases.includes(alias)) && covers(phoneNumberId);
  return entries.flatMap(([app, body]) =>
    readWebhook(parseJson(body)).items.flatMap((item): InboxEntry[] =>
      isTheirs(item) ? [] : [[app, item.envelope()]],
    ),
  );
}, background);

/** All else that is known of the person. */
export const traces = procedure(async (tx, { aliases, tenant }: Person): Promise<void> => {
  const unshared = tenant === undefined ? [] : unsharedNumbers(tx, tenant);
  const own = { tenant: [tenant ?? ''], number: unshared.map(({ name }) => name), account: [...accountsOf(unshared)] };
  const covers = (number: string): boolean => tenant === undefined || own.number.includes(number);

  tx.session.memory(RecentNames).clear();
  tx.announce({ kind: 'erased', tenant, audience: 'everyone' });
  await hashOptOuts(tx, aliases, tenant === undefined ? undefined : { tenant, numbers: own.number });
  await eraseEarlyStatuses(tx, aliases, covers);
  await eraseRejected(tx, aliases, tenant);
  for (const { table, column = 'contact', owner, anySpelling } of TRACES) {
    const names = anySpelling ? aliases.flatMap(spellingsOf) : aliases;
    const ofPerson = sql`DELETE FROM ${raw(table)} WHERE ${raw(column)} ${inTexts(names)}`;
    await tx.db.run(tenant === undefined ? ofPerson : sql`${ofPerson} AND ${raw(owner)} ${inTexts(own[owner])}`);
  }
}, background);

async function eraseEarlyStatuses(tx: Transaction, aliases: string[], covers: (number: string) => boolean) {
  for (const alias of aliases) {
    const naming = sql`SELECT provider_key, body FROM early_statuses WHERE body LIKE ${`%"${alias}"%`}`;
    for (const [key, body] of await tx.db.tuples<[number, string]>(naming)) {
      if (covers(JSON.parse(body).number))
        await tx.db.run(sql`DELETE FROM early_statuses WHERE provider_key = ${key} AND body = ${body}`);
    }
  }
}

/** The numbers of the accounts that no other tenant uses. */
function unsharedNumbers({ settings: { numbers } }: Transaction, tenant: string): NumberSettings[] {
  return [...accountsOf(numbersOfTenant(numbers, tenant))]
    .map((account) => numbersOfAccount(numbers, account))
    .filter((all) => all.every(({ tenants }) => tenants.every((each) => each === tenant)))
    .flat();
}

function unsharedIds(tx: Transaction, tenant: string): string[] {
  return unsharedNumbers(tx, tenant).map(({ phoneNumberId }) => phoneNumberId);
}

function accountsOf(numbers: NumberSettings[]): Set<string> {
  return new Set(numbers.map(({ account }) => account));
}
