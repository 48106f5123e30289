import type { OptOutSource } from '../../../core/admission/consent.js';
import { groupBy, toPage } from '../../../core/collections.js';
import { addressOf } from '../../../core/message.js';
import { isoTime } from '../../../core/time.js';
import type { Page } from '../../../schema/common.js';
import type { RowWrite } from '../../../store/database.js';
import { LISTING, merged, procedure, SHORT_CALL } from '../../../store/procedure.js';
import { andEquals, type Sql, sql } from '../../../store/sql.js';
import { sideBySide, type Transaction } from '../../../store/transaction.js';
import type { OptOut } from '../schemas.js';
import { listOf, ownerOf, readListOf } from './numbers.js';
import { announceChange, digest, NO_TENANT, peopleOf, SAVE_OPT_OUT, storedOptOuts } from './opt-outs.js';

const REMOVE: RowWrite = {
  kind: 'delete',
  table: 'opt_outs',
  columns: { number: 'text', hash: 'text', source: 'text', tenant: 'text' },
};

interface Asker {
  number: string;
  /** Undefined for the admin. */
  tenant: string | undefined;
}

type Change = Asker & { contacts: string[] };

/** The admin's calls have an owner too, or adding and removing would not keep their order. */
const CHANGES = {
  ...SHORT_CALL,
  background: true,
  owner: ({ tenant }: Change) => tenant ?? NO_TENANT,
  size: ({ contacts }: Change) => 4 + contacts.length,
};

export const add = merged(async (tx, changes: Change[]): Promise<undefined[]> => {
  const byAsker = groupBy(changes, ({ number, tenant = NO_TENANT }) => `${number} ${tenant}`);
  await sideBySide([...byAsker.values()], (same) =>
    addContacts(tx, { ...same[0], contacts: [...new Set(same.flatMap(({ contacts }) => contacts))] }),
  );
  return [];
}, CHANGES);

async function readStored(tx: Transaction, number: string, contacts: string[]) {
  const [list, people] = await Promise.all([readListOf(tx, number), peopleOf(tx, number, contacts)]);
  return [list, await storedOptOuts(tx, number, people)] as const;
}

async function addContacts(tx: Transaction, { number, tenant = NO_TENANT, contacts }: Change): Promise<void> {
  const [list, stored] = await readStored(tx, number, contacts);
  const added = contacts.filter(
    (_, index) => !stored[index]?.some((row) => row.source === 'api' && row.tenant === tenant),
  );
  await tx.db.write(
    SAVE_OPT_OUT,
    added.map((contact) => [list, digest(tx, contact), 'api', tenant, contact, 1, tx.nowMs, ownerOf(tx, number)]),
  );
  for (const contact of added)
    announceChange(tx, { number, contact, source: 'api', optedOut: true, atMs: tx.nowMs }, tenant);
}

/** The admin and the number's owner see all. Another tenant sees what it added. */
const seesAll = (tx: Transaction, { number, tenant }: Asker): boolean =>
  tenant === undefined || tenant === ownerOf(tx, number);

/** Where tenants share the number, each removes only what it added. Returns those whom it still sees as opted out. */
export const remove = procedure(async (tx, { number, tenant, contacts }: Change) => {
  const removesAll = tenant === undefined || tx.settings.numbers.get(number)?.tenants.length === 1;
  const [list, stored] = await readStored(tx, number, contacts);
  const removed = stored.map((rows) => rows.filter((row) => row.active && (removesAll || row.tenant === tenant)));
  const listed = removed.flat().filter(({ source }) => source === 'api');
  const said = removed.flat().filter(({ source }) => source !== 'api');
  await tx.db.write(
    REMOVE,
    listed.map((row) => [list, row.hash, row.source, row.tenant]),
  );
  // What the person said is withdrawn just after they said it, so that the provider's repeat of it changes nothing.
  await tx.db.write(
    SAVE_OPT_OUT,
    said.map((row) => [list, row.hash, row.source, row.tenant, null, 0, row.at + 1, '']),
  );
  for (const [index, contact] of contacts.entries()) {
    if (removed[index]?.length)
      announceChange(tx, { number, contact, source: 'api', optedOut: false, atMs: tx.nowMs }, tenant);
  }
  if (!seesAll(tx, { number, tenant })) return [];
  return contacts.filter((_, index) => stored[index]?.some((row) => row.active && !removed[index]?.includes(row)));
}, CHANGES);

type Row = [hash: string, contact: string | null, source: OptOutSource, atMs: number];

const viewOf = ([, contact, source, atMs]: Row): OptOut => ({
  contact: contact && addressOf(contact),
  source,
  at: isoTime(atMs),
});

const contactFor = (tenant: string | undefined): Sql =>
  tenant === undefined ? sql`contact` : sql`CASE WHEN ${tenant} IN (tenant, owner) THEN contact END`;

const pageOfOptOuts = (list: Sql, contact: Sql, addedBy: string | undefined, cursor: string, limit: number): Sql =>
  sql`SELECT hash, MAX(${contact}), MIN(source), MIN(at) FROM opt_outs
    WHERE number = ${list} ${andEquals('tenant', addedBy)}
    AND hash > ${cursor} AND active = 1 GROUP BY hash ORDER BY hash LIMIT ${limit}`;

export const list = procedure(
  async (tx, { number, tenant, cursor, limit }: Asker & { cursor: string; limit: number }): Promise<Page<OptOut>> => {
    const addedBy = seesAll(tx, { number, tenant }) ? undefined : tenant;
    const page = pageOfOptOuts(listOf(tx, number), contactFor(tenant), addedBy, cursor, limit + 1);
    const rows = await tx.db.tuples<Row>(page);
    return toPage(rows, limit, viewOf, ([hash]) => hash);
  },
  LISTING,
);
