import { numbersOfAccount } from './lookups.js';
import type { KnownNumber } from './provider-facts.js';
import type { AccountSettings, NumberSettings, Settings } from './settings.js';
import type { EntryChanges } from './settings-change.js';

/** By phone number id. */
export type KnownNumbers = ReadonlyMap<string, KnownNumber>;

/** Fills what `changes` leave unset from what the provider has said, and adds the accounts whose limit then differs. */
export function withLearnt(current: Settings, changes: EntryChanges, known: KnownNumbers): EntryChanges {
  const numbers = new Map(changes.numbers);
  const accounts = new Map(changes.accounts);
  const arriving = new Map<string, NumberSettings[]>([...accounts.keys()].map((name) => [name, []]));
  const arrivingAt = (account: string): NumberSettings[] => {
    if (!arriving.has(account)) arriving.set(account, []);
    return arriving.get(account) as NumberSettings[];
  };
  for (const [name, number] of changes.numbers) {
    const before = current.numbers.get(name);
    if (before) arrivingAt(before.account);
    if (!number) continue;
    arrivingAt(number.account).push(number);
    numbers.set(name, learntNumber(number, known));
  }
  for (const [name, arrivals] of arriving) {
    const account = accounts.has(name) ? accounts.get(name) : current.accounts.get(name);
    if (!account) continue;
    const staying = numbersOfAccount(current.numbers, name).filter((number) => !numbers.has(number.name));
    const learnt = learntAccount(account, [...staying, ...arrivals], known);
    if (learnt !== account) accounts.set(name, learnt);
  }
  return { accounts, numbers, tenants: changes.tenants };
}

/** The entries whose settings differ now that more is known about these numbers. */
export function relearnt(current: Settings, changed: NumberSettings[], known: KnownNumbers): EntryChanges {
  const numbers = new Map(changed.map((number) => [number.name, number]));
  const learnt = withLearnt(current, { accounts: new Map(), numbers, tenants: new Map() }, known);
  for (const [name, number] of numbers) if (learnt.numbers.get(name) === number) learnt.numbers.delete(name);
  return learnt;
}

/** The same object if nothing differs. What was learnt stays until the provider says something else. */
function learntNumber(number: NumberSettings, known: KnownNumbers): NumberSettings {
  const facts = known.get(number.phoneNumberId)?.facts;
  const rate = number.rateIsSet ? number.rate : (facts?.rate ?? number.rate);
  const wabaIdIsLearnt = number.wabaIdIsLearnt || number.wabaId === undefined;
  const wabaId = wabaIdIsLearnt ? (facts?.wabaId ?? number.wabaId) : number.wabaId;
  if (rate === number.rate && wabaId === number.wabaId) return number;
  return { ...number, rate, wabaId, wabaIdIsLearnt: wabaIdIsLearnt && wabaId !== undefined };
}

function learntAccount(account: AccountSettings, numbers: NumberSettings[], known: KnownNumbers): AccountSettings {
  const limit = account.dailyRecipients === undefined ? dailyLimitOf(numbers, known) : undefined;
  return limit === account.learntDailyRecipients ? account : { ...account, learntDailyRecipients: limit };
}

/** A portfolio's numbers share one limit, of which the latest word counts. One token may serve several portfolios. */
function dailyLimitOf(numbers: NumberSettings[], known: KnownNumbers): number | undefined {
  const latest = new Map<string | null, NonNullable<KnownNumber['limit']>>();
  for (const { phoneNumberId } of numbers) {
    const { facts, limit } = known.get(phoneNumberId) ?? {};
    const portfolio = facts?.portfolioId ?? null;
    if (limit && limit.atMs >= (latest.get(portfolio)?.atMs ?? 0)) latest.set(portfolio, limit);
  }
  let total = 0;
  for (const { recipients } of latest.values()) total += recipients ?? Infinity;
  return total > 0 && Number.isFinite(total) ? total : undefined;
}
