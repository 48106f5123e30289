import { withTrunkZero } from '../../../recipients/phones/contact.js';
import { spellingsOf, todaysFormOf } from '../../../recipients/phones/renumbered.js';
import type { RowWrite, Value } from '../../../store/database.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { inInts, inTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'aliases',
  columns: { alias: 'text', account: 'text', person: 'text', checked_at: 'int' },
  onConflict: '(alias, account) DO UPDATE SET person = excluded.person',
};

/** One person may pass for several in a provider's mistake, but never for a crowd. */
const MAX_ALIASES = 16;

/** The rows of everybody who has one of the names. The name that stands for a person needs no row of its own. */
export const linksOf = (names: string[]): Sql => linksWhere(inTexts(names));

function linksWhere(named: Sql): Sql {
  return sql`SELECT account, person, alias FROM aliases WHERE person ${named}
    UNION ALL SELECT other.account, other.person, other.alias FROM aliases AS asked CROSS JOIN aliases AS other
    WHERE asked.alias ${named} AND other.person = asked.person AND other.account = asked.account`;
}

export type Link = [account: string, person: string, alias: string];

/**
 * Contacts under all their aliases. What one account's webhooks say of a person counts for that account alone.
 * Other tables are keyed by whichever alias was given, and are read under all of them, so nothing is ever merged.
 */
export class People {
  private readonly known = new Map<string, string[]>();
  private readonly read = new Set<string>();

  /** A transaction reads each name once, though one reply or inbound message asks for it several times. */
  static async load(tx: Transaction, contacts: string[]): Promise<People> {
    const people = tx.memory(People);
    const names: string[] = [];
    for (const contact of contacts)
      for (const name of spellingsOf(contact)) if (!people.read.has(name)) names.push(name);
    if (names.length === 0) return people;
    people.remember(names, await tx.db.tuples<Link>(linksOf(names)));
    return people;
  }

  /** Reads the messages and, on a server, their recipients in the same round trip. `load` then finds most names read. */
  static async withMessages(tx: Transaction, ids: number[]): Promise<MessageSet> {
    if (!tx.db.shared || tx.urgent.withIds(ids)) return MessageSet.byIds(tx, ids);
    const recipients = sql`= ANY(ARRAY(SELECT contact FROM messages WHERE id ${inInts(ids)}))`;
    const [messages, links] = await Promise.all([
      MessageSet.byIds(tx, ids),
      tx.db.tuples<Link>(linksWhere(recipients)),
    ]);
    const contacts = messages.all().map(({ contact }) => contact);
    tx.memory(People).remember(contacts, links);
    return messages;
  }

  private remember(names: string[], links: Link[]): void {
    for (const [account, person, alias] of links) {
      const aliases = this.aliasesOf(account, person);
      if (!aliases.includes(alias)) aliases.push(alias);
      this.known.set(`${person} ${account}`, aliases).set(`${alias} ${account}`, aliases);
    }
    for (const name of names) this.read.add(name);
  }

  /** The names that the provider has linked, starting with the one that stands for them all. For history and erasure. */
  aliasesOf(account: string, contact: string): string[] {
    return (this.known.size > 0 && this.known.get(`${contact} ${account}`)) || [contact];
  }

  /** The aliases and their known spellings. For opt-outs, caps and the reply lane, which cannot wait for a link. */
  namesOf(account: string, contact: string): string[] {
    const spellings = spellingsOf(contact);
    if (this.known.size === 0) return spellings;
    return [...new Set(spellings.flatMap((spelling) => this.aliasesOf(account, spelling)).flatMap(spellingsOf))];
  }

  /** The same text for all of `namesOf`. */
  keyOf(account: string, contact: string): string {
    if (this.known.size === 0) return todaysFormOf(contact);
    const linked = spellingsOf(contact).map((spelling) => this.known.get(`${spelling} ${account}`));
    return todaysFormOf(linked.find(Boolean)?.[0] ?? contact);
  }

  /** Returns the aliases, if that told us something new. */
  join(account: string, names: string[]): string[] | undefined {
    const first = this.aliasesOf(account, names[0] as string);
    if (names.every((name) => first.includes(name))) return undefined;
    const groups = names.map((name) => this.aliasesOf(account, name)).sort((a, b) => b.length - a.length);
    const aliases = [...new Set(groups.flat())];
    if (aliases.length > MAX_ALIASES) return undefined;
    for (const alias of aliases) this.known.set(`${alias} ${account}`, aliases);
    return aliases;
  }
}

export interface Sighting {
  account: string;
  /** Names that the provider gave for one person. */
  aliases: string[];
}

export async function learnAliases(tx: Transaction, sightings: Sighting[]): Promise<People> {
  const names = new Set<string>();
  for (const { aliases } of sightings) for (const alias of aliases) names.add(alias);
  const people = await People.load(tx, [...names]);
  const rows = new Map<string, Value[]>();
  for (const { account, aliases } of sightings) {
    const [person = '', ...others] = (aliases.length > 0 && people.join(account, aliases)) || [];
    for (const alias of others) rows.set(`${alias} ${account}`, [alias, account, person, tx.nowMs]);
  }
  await tx.db.write(INSERT, [...rows.values()]);
  return people;
}

/** Every alias that any account has learnt for the contact. */
export async function aliasesAnywhere(tx: Transaction, contact: string): Promise<string[]> {
  const linked = (await tx.db.tuples<Link>(linksOf([contact]))).flatMap(([, person, alias]) => [person, alias]);
  return [...new Set([contact, withTrunkZero(contact) ?? contact, ...linked])];
}
