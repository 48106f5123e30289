// The messages that customers have sent.

import { WINDOW_MS } from '../../../core/classify.js';
import type { JsonObject } from '../../../schema/json.js';
import type { RowWrite } from '../../../store/database.js';
import { LISTING, LOOK_UP, procedure } from '../../../store/procedure.js';
import { andEquals, inTexts, NOTHING, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { optOutsOf } from '../../consent/queries/opt-outs.js';
import type { InboundEntry } from '../schemas.js';
import { People } from './people.js';
import { type Conversation, Windows } from './windows.js';

const ROWS_AT_ONCE = 500;

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'inbound',
  columns: {
    id: 'int',
    tenant: 'text',
    number: 'text',
    contact: 'text',
    at: 'int',
    received_at: 'int',
    in_conversation: 'int',
    body: 'text',
  },
};

interface Body extends Pick<InboundEntry, 'providerId' | 'profileName' | 'inReplyTo'> {
  /** Null if a host reported the message without passing it on. */
  message: JsonObject | null;
  /** As the provider gives it, in whole seconds. */
  writtenAtMs: number;
}

export interface Received extends Conversation, Body {
  id: number;
  /** Its place among our own messages. */
  atMs: number;
}

/** Who reads: a tenant, or the admin, who reads all. */
export interface Reader {
  tenant: string | undefined;
}

export interface Position {
  atMs: number;
  id: number;
}

/** Keeps a message for each of the tenants, with what that tenant may know of the message that it answers. */
export async function keep(
  tx: Transaction,
  { number, contact, inConversation, ...body }: Conversation & Omit<Body, 'inReplyTo'> & { inConversation: boolean },
  readers: ReadonlyMap<string, Body['inReplyTo']>,
): Promise<number> {
  const [id] = (await tx.db.nextIds('inbound', 1)) as [number];
  // Its arrival tells where in that second it falls.
  const atMs = Math.min(tx.nowMs, body.writtenAtMs + 999);
  const rows = [...readers].map(([tenant, inReplyTo]) => {
    const json = JSON.stringify({ ...body, inReplyTo });
    return [id, tenant, number, contact, atMs, tx.nowMs, Number(inConversation), json];
  });
  await tx.db.write(INSERT, rows);
  return id;
}

async function select(tx: Transaction, condition: Sql): Promise<Received[]> {
  const rows = await tx.db.tuples<[number, string, string, number, string]>(
    sql`SELECT id, number, contact, at, body FROM inbound WHERE ${condition}`,
  );
  const byId = new Map<number, Received>();
  for (const [id, number, contact, atMs, body] of rows) {
    if (!byId.get(id)?.inReplyTo) byId.set(id, { id, number, contact, atMs, ...JSON.parse(body) });
  }
  return [...byId.values()];
}

/** Newest first. One query for each alias, so that the index gives the order. */
async function newest(
  tx: Transaction,
  query: Conversation & Reader,
  aliases: string[],
  limit: number,
  before?: Position,
) {
  const older = before ? sql`AND (at, id) < (${before.atMs}, ${before.id})` : NOTHING;
  // The admin finds up to two rows for each message.
  const rows = query.tenant === undefined ? limit * 2 : limit;
  const from = (alias: string): Sql => sql`contact = ${alias} AND number = ${query.number} AND in_conversation = 1
    ${andEquals('tenant', query.tenant)} ${older} ORDER BY at DESC, id DESC LIMIT ${rows}`;
  const found = await Promise.all(aliases.map((alias) => select(tx, from(alias))));
  return found
    .flat()
    .sort((a, b) => b.atMs - a.atMs || b.id - a.id)
    .slice(0, limit);
}

export const received = procedure(async (tx, { id, tenant }: Reader & { id: number }) => {
  return (await select(tx, sql`id = ${id} ${andEquals('tenant', tenant)}`))[0];
}, LOOK_UP);

/** Under every spelling, as the reply that follows is. */
export const latest = procedure(async (tx, query: Conversation & Reader) => {
  const names = (await People.load(tx, [query.contact])).namesOf(tx.session.accountOf(query.number), query.contact);
  return (await newest(tx, query, names, 1))[0];
}, LOOK_UP);

/** The customer's side of a conversation. */
export const history = procedure(
  async (tx, query: Conversation & Reader & { limit: number; before: Position | undefined }) => {
    const { number, contact, limit, before } = query;
    const aliases = (await People.load(tx, [contact])).aliasesOf(tx.session.accountOf(number), contact);
    const [windows, optOuts, messages] = await Promise.all([
      Windows.load(tx, [query]),
      optOutsOf(tx, number, [contact]),
      newest(tx, query, aliases, limit, before),
    ]);
    const closesAtMs = windows.lastInboundMs(query) + WINDOW_MS;
    return {
      windowClosesAtMs: closesAtMs > tx.nowMs ? closesAtMs : undefined,
      optedOut: optOuts.has(contact),
      messages,
    };
  },
  LISTING,
);

/** Deletes some of the rows that match. Returns whether none is left. */
async function removeSome(tx: Transaction, condition: Sql): Promise<boolean> {
  const some = sql`SELECT id, tenant FROM inbound WHERE ${condition} LIMIT ${ROWS_AT_ONCE}`;
  return (await tx.db.run(sql`DELETE FROM inbound WHERE (id, tenant) IN (${some})`)) < ROWS_AT_ONCE;
}

export function eraseInbound(tx: Transaction, aliases: string[], tenant: string | undefined): Promise<boolean> {
  return removeSome(tx, sql`contact ${inTexts(aliases)} ${andEquals('tenant', tenant)}`);
}

export function removeTenantInbound(tx: Transaction, tenant: string): Promise<boolean> {
  return removeSome(tx, sql`tenant = ${tenant}`);
}
