import { hash } from 'node:crypto';
import { type OptOutSource, overrides, type Preference } from '../../../core/admission/consent.js';
import { groupBy } from '../../../core/collections.js';
import { EVENT_LANES } from '../../../core/events.js';
import { addressOf } from '../../../core/message.js';
import { isoTime } from '../../../core/time.js';
import { withTrunkZero } from '../../../recipients/phones/contact.js';
import { spellingsOf } from '../../../recipients/phones/renumbered.js';
import type { RowWrite } from '../../../store/database.js';
import { inTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { isUserId } from '../../../whatsapp/recipient.js';
import { People } from '../../conversations/queries/people.js';
import { inRounds, subjectIn } from '../../conversations/queries/rounds.js';
import { emitEvent } from '../../events/queries/log.js';
import type { OptOutEvent } from '../schemas.js';
import { KEEP_LATEST, listOf, ownerOf, phoneNumberIdOf, readListOf } from './numbers.js';

/** The `tenant` of an opt-out that came from the person or from the admin. */
export const NO_TENANT = '';

export const SAVE_OPT_OUT: RowWrite = {
  kind: 'insert',
  table: 'opt_outs',
  columns: {
    number: 'text',
    hash: 'text',
    source: 'text',
    tenant: 'text',
    contact: 'text',
    active: 'int',
    at: 'int',
    // The number's at the time. A later owner is not shown the contact.
    owner: 'text',
  },
  onConflict: KEEP_LATEST,
};

/** Stands for personal data that must still be recognised after it was erased. */
export function digest(tx: Transaction, text: string): string {
  return hash('sha256', tx.session.salt + text, 'base64url').slice(0, 22);
}

/** Every name under which something may be stored for the person with these aliases. */
export function namesOf(aliases: string[]): string[] {
  const names = aliases.flatMap(spellingsOf);
  return [...names, ...names.flatMap((name) => withTrunkZero(name) ?? [])];
}

/** The aliases and spellings of each contact, in order. */
export async function peopleOf(tx: Transaction, number: string, contacts: string[]): Promise<string[][]> {
  const people = await People.load(tx, contacts);
  return contacts.map((contact) => people.namesOf(tx.session.accountOf(number), contact));
}

export interface StoredOptOut {
  hash: string;
  source: OptOutSource;
  tenant: string;
  contact: string | null;
  active: number;
  at: number;
}

/** Hashing every name is worth it only on these. */
export async function numbersWithOptOuts(tx: Transaction, numbers: string[]): Promise<string[]> {
  const ids = numbers.map((number) => phoneNumberIdOf(tx, number));
  const empty = await tx.db.tuples<[string]>(sql`SELECT phone_number_id FROM opt_out_lists
    WHERE phone_number_id ${inTexts(ids)} AND (SELECT 1 FROM opt_outs WHERE number = list LIMIT 1) IS NULL`);
  const withNone = new Set(empty.flat());
  return numbers.filter((_, index) => !withNone.has(ids[index] as string));
}

const optOutsWith = (list: Sql, hashes: string[]): Sql =>
  sql`SELECT hash, source, tenant, contact, active, at FROM opt_outs WHERE number = ${list} AND hash ${inTexts(hashes)}`;

/** For each person, what is stored under any of their names, withdrawn or not. Empty if nothing is, for any of them. */
export async function storedOptOuts(tx: Transaction, number: string, people: string[][]): Promise<StoredOptOut[][]> {
  const hashes = people.map((aliases) => namesOf(aliases).map((name) => digest(tx, name)));
  const rows = await tx.db.all<StoredOptOut>(optOutsWith(listOf(tx, number), hashes.flat()));
  if (rows.length === 0) return [];
  const byHash = groupBy(rows, (row) => row.hash);
  return hashes.map((own) => own.flatMap((each) => byHash.get(each) ?? []));
}

export function sourcesOf(stored: StoredOptOut[] = []): OptOutSource[] {
  return stored.filter(({ active }) => active).map(({ source }) => source);
}

/** Those of the contacts who have opted out of the number, and how. */
export async function optOutsOf(tx: Transaction, number: string, contacts: string[]) {
  const stored = await storedOptOuts(tx, number, await peopleOf(tx, number, contacts));
  const all = contacts.map((contact, index): [string, OptOutSource[]] => [contact, sourcesOf(stored[index])]);
  return new Map(all.filter(([, sources]) => sources.length > 0));
}

export interface OptOutChange extends Preference {
  number: string;
  contact: string;
  source: OptOutSource;
}

/** Records what the person said, unless they have said otherwise since. Returns whether that changed anything. */
export async function recordPreference(tx: Transaction, change: OptOutChange): Promise<boolean> {
  const { number, source, optedOut, atMs } = change;
  const [names = []] = await peopleOf(tx, number, [change.contact]);
  // Under the phone number where that is known, since only a number has other spellings to cover.
  const contact = [change.contact, ...names].find((name) => !isUserId(name)) ?? change.contact;
  const [list, [stored = []]] = await Promise.all([readListOf(tx, number), storedOptOuts(tx, number, [names])]);
  const known = stored.filter((row) => row.source === source);
  if (!known.every(({ active, at }) => overrides(change, { optedOut: active === 1, atMs: at }))) return false;
  const contactOfHash = new Map(known.map((row) => [row.hash, row.contact])).set(digest(tx, contact), contact);
  const owner = ownerOf(tx, number);
  await tx.db.write(
    SAVE_OPT_OUT,
    [...contactOfHash].map(([hash, name]) => [list, hash, source, NO_TENANT, name, Number(optedOut), atMs, owner]),
  );
  const isChange = optedOut !== known.some(({ active }) => active);
  if (isChange) announceChange(tx, { ...change, contact });
  return isChange;
}

export function recordPreferences(tx: Transaction, changes: OptOutChange[]): Promise<boolean[]> {
  return inRounds(
    tx,
    changes,
    (change) => subjectIn(tx, change),
    (change) => recordPreference(tx, change),
  );
}

/** The number's owner hears of every change, and another tenant only of its own. */
export function announceChange(tx: Transaction, change: OptOutChange, tenant = NO_TENANT): void {
  const { number, contact, source, optedOut, atMs } = change;
  const data: OptOutEvent = { number, contact: addressOf(contact), source, at: isoTime(atMs) };
  const lane = source === 'api' ? EVENT_LANES.optOutList : EVENT_LANES.first;
  for (const each of new Set([ownerOf(tx, number), tenant])) {
    if (each) emitEvent(tx, each, optedOut ? 'opt_out' : 'opt_in', data, contact, lane);
  }
}

const latestOptOuts = (hashes: string[]): Sql => sql`SELECT number, source, tenant, MAX(active), MAX(at) FROM opt_outs
  WHERE hash ${inTexts(hashes)} GROUP BY number, source, tenant`;
const forgetContacts = (list: string, hashes: string[]): Sql =>
  sql`UPDATE opt_outs SET contact = NULL WHERE number = ${list} AND hash ${inTexts(hashes)}`;

/**
 * For erasure, on a tenant's numbers or on all. Nothing will link the aliases any more, so an opt-out under one of
 * them is written under each.
 */
export async function hashOptOuts(tx: Transaction, aliases: string[], own?: { tenant: string; numbers: string[] }) {
  const lists = own && (await Promise.all(own.numbers.map((number) => readListOf(tx, number))));
  const hashes = aliases.map((alias) => digest(tx, alias));
  const found = await tx.db.tuples<[string, string, string, number, number]>(latestOptOuts(hashes));
  for (const [list, source, tenant, active, atMs] of found) {
    if (lists && !lists.includes(list)) continue;
    await tx.db.write(
      SAVE_OPT_OUT,
      active ? hashes.map((hash) => [list, hash, source, tenant, null, 1, atMs, '']) : [],
    );
    await tx.db.run(forgetContacts(list, hashes));
  }
  // Those in lists that the tenant has had before.
  if (own)
    await tx.db.run(sql`UPDATE opt_outs SET contact = NULL WHERE hash ${inTexts(hashes)} AND owner = ${own.tenant}`);
}
