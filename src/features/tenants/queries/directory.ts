import { numberWithPhoneNumberId } from '../../../core/lookups.js';
import type { ListUser } from '../../../core/opt-out-lists.js';
import { FairlaneError } from '../../../core/refusal.js';
import { RETIRED } from '../../../core/settings.js';
import type { EntryKind } from '../../../core/settings-change.js';
import type { RowWrite } from '../../../store/database.js';
import { merged, procedure } from '../../../store/procedure.js';
import { FOR_UPDATE, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { renameInAudit } from '../../audit/queries/log.js';
import { retireCampaigns } from '../../campaigns/queries/records.js';
import { fillInOwners, giveLists, hasLists } from '../../consent/queries/numbers.js';
import { removeTenantInbound } from '../../conversations/queries/received.js';
import { removeTenantEvents } from '../../events/queries/cleanup.js';
import { retireMedia } from '../../media/queries/files.js';
import { removePausesOn } from '../../pauses/queries/pauses.js';
import { renameInUsage } from '../../usage/queries/read.js';
import { retireLimits } from './limits.js';

const PAGE = 500;
const SELECT = sql`SELECT kind, name, version, body, sealed, claim FROM directory`;

const UPSERT: RowWrite = {
  kind: 'insert',
  table: 'directory',
  columns: { kind: 'text', name: 'text', version: 'int', body: 'text', sealed: 'text', claim: 'text' },
  onConflict: `(kind, name) DO UPDATE
    SET version = excluded.version, body = excluded.body, sealed = excluded.sealed, claim = excluded.claim`,
};

export interface EntryName {
  kind: EntryKind;
  name: string;
}

/** A tenant, account or number that was added through the API. */
export interface StoredEntry extends EntryName {
  /** Every write takes the next one, so a node asks only for what came after the last that it saw. */
  version: number;
  /** JSON, without the secrets. Null once it has been deleted. */
  body: string | null;
  /** Its token or event secret, encrypted. */
  sealed: string | null;
  /** What no other of its kind may have: the hash of a tenant's key, or a number's phoneNumberId. */
  claim: string | null;
}

/** An API key. Its name is its id, and its claim is its hash. */
export interface StoredKey extends Omit<StoredEntry, 'kind'> {
  kind: 'keys';
}

export interface DirectoryWrite {
  /** Their versions follow one another. */
  rows: (StoredEntry | StoredKey)[];
  /** The entry's name is one that the file uses, so the work under that name is the file's. */
  isHidden: boolean;
  /** The version at the first try. It names a tenant that is retired, which takes many. */
  firstVersion: number;
}

export const since = procedure((tx, version: number) =>
  tx.db.all<StoredEntry | StoredKey>(sql`${SELECT} WHERE version > ${version} ORDER BY version LIMIT ${PAGE}`),
);

export const get = procedure(async (tx, { kind, name }: EntryName): Promise<StoredEntry | undefined> => {
  const found = await tx.db.all<StoredEntry>(
    sql`${SELECT} WHERE kind = ${kind} AND name = ${name} AND body IS NOT NULL`,
  );
  return found[0];
});

export const list = procedure(
  (tx, { kind, after, limit }: { kind: EntryKind; after: string; limit: number }) =>
    tx.db.all<StoredEntry>(sql`${SELECT}
      WHERE kind = ${kind} AND name > ${after} AND body IS NOT NULL ORDER BY name LIMIT ${limit}`),
  { background: true },
);

/**
 * Writes the rows if theirs are the next versions, which proves that the caller checked them against the whole
 * directory. False means "catch up and call again".
 */
export const write = procedure(
  async (tx, { rows, isHidden, firstVersion }: DirectoryWrite): Promise<boolean> => {
    const first = rows[0] as StoredEntry | StoredKey;
    await lockDirectory(tx);
    const newer = await tx.db.tuples(sql`SELECT 1 FROM directory WHERE version >= ${first.version} LIMIT 1`);
    if (newer.length > 0) return false;
    if (first.kind !== 'keys' && !(await prepareFor(tx, first, isHidden, firstVersion))) return false;
    await tx.db.write(
      UPSERT,
      rows.map(({ kind, name, version, body, sealed, claim }) => [kind, name, version, body, sealed, claim]),
    );
    tx.announce({ kind: 'directory' });
    return true;
  },
  { background: true },
);

/** Gives each of the settings' numbers its list of opt-outs. Call it before they take effect. */
export const assignLists = procedure(async (tx, numbers: ListUser[]): Promise<void> => {
  await lockDirectory(tx);
  if (!(await hasLists(tx))) {
    const stored = await tx.db.all<StoredEntry>(sql`${SELECT} WHERE kind = 'numbers' AND body IS NOT NULL`);
    await fillInOwners(tx, new Map([...stored.map(asListUser), ...numbers].map(({ name, owner }) => [name, owner])));
  }
  await giveLists(tx, numbers, (ids) => storedIds(tx, ids));
});

/** Whether the name has messages or opt-outs that have not been retired. */
export const hasRecords = procedure(
  async ({ db }, tenant: string) =>
    (await db.tuples(sql`SELECT 1 FROM streams WHERE tenant = ${tenant} LIMIT 1`)).length > 0 ||
    (await db.tuples(sql`SELECT 1 FROM opt_outs WHERE ${tenant} IN (tenant, owner) LIMIT 1`)).length > 0,
);

export const keysUsed = merged(
  async (tx, ids: string[]) => {
    await tx.db.run(sql`UPDATE directory SET used_at = ${tx.nowMs} WHERE kind = 'keys' AND name ${inTexts(ids)}`);
    return ids.map(() => undefined);
  },
  { background: true },
);

export const lastUses = procedure(
  (tx, ids: string[]) =>
    tx.db.tuples<[id: string, atMs: number]>(sql`SELECT name, used_at FROM directory
      WHERE kind = 'keys' AND name ${inTexts(ids)} AND used_at IS NOT NULL`),
  { background: true },
);

/** One writer at a time, over all nodes. */
async function lockDirectory({ db }: Transaction): Promise<void> {
  await db.all(sql`SELECT value FROM meta WHERE name = 'salt' ${FOR_UPDATE}`);
}

/** Refuses the write, or clears the way for it. Returns false if there is more to clear. */
async function prepareFor(
  tx: Transaction,
  entry: StoredEntry,
  isHidden: boolean,
  firstVersion: number,
): Promise<boolean> {
  if (entry.claim !== null) await refuseIfClaimed(tx, entry);
  if (isHidden) return true;
  if (entry.body === null) {
    await refuseIfBusy(tx, entry);
    await dropHolds(tx, entry);
    if (entry.kind !== 'accounts') await removePausesOn(tx, entry.kind === 'tenants' ? 'tenant' : 'number', entry.name);
  }
  if (entry.kind === 'numbers' && entry.body !== null) await assignList(tx, entry);
  // Again when the name is reused: a node may have taken a last message before it heard of the deletion.
  const retires = entry.kind === 'tenants' && (entry.body === null || (await wasDeleted(tx, entry)));
  return !retires || retireTenant(tx, entry.name, firstVersion);
}

export function claimConflict({ kind, name }: EntryName, holder: string): FairlaneError {
  const [field, fix] =
    kind === 'tenants'
      ? ['key', 'A key tells who is calling, so give each its own.']
      : ['phoneNumberId', 'List the number once, with all its tenants.'];
  const issue = { path: `${kind}.${name}.${field}`, message: `is already that of ${holder}. ${fix}` };
  return new FairlaneError('conflict', `${issue.path} ${issue.message}`, [issue]);
}

async function refuseIfClaimed(tx: Transaction, entry: StoredEntry): Promise<void> {
  const [holder] = await tx.db.tuples<[string]>(sql`SELECT name FROM directory
    WHERE claim = ${entry.claim} AND kind = ${entry.kind} AND name <> ${entry.name}`);
  if (holder) throw claimConflict(entry, `${entry.kind}.${holder[0]}`);
}

/** An account's work is that of its numbers, which have to go first. */
async function refuseIfBusy(tx: Transaction, { kind, name }: EntryName): Promise<void> {
  if (kind === 'accounts') return;
  const [[open] = []] = await tx.db.tuples<[number | null]>(sql`SELECT CAST(SUM(n) AS BIGINT)
    FROM counts JOIN streams ON streams.id = stream
    WHERE state IN ('queued', 'sending') AND ${kind === 'tenants' ? sql`tenant` : sql`number`} = ${name}`);
  if (!open) return;
  const fix = 'Let them go, or cancel them and their campaigns, drafts too.';
  throw new FairlaneError('conflict', `${kind}.${name} still has messages queued or being sent (${open}). ${fix}`);
}

async function dropHolds(tx: Transaction, { kind, name }: EntryName): Promise<void> {
  if (kind === 'accounts') await tx.db.run(sql`DELETE FROM holds WHERE account = ${name}`);
  if (kind === 'numbers')
    await tx.db.run(sql`DELETE FROM holds WHERE scope IN ('number', 'outreach') AND subject = ${name}`);
}

async function wasDeleted(tx: Transaction, { kind, name }: EntryName): Promise<boolean> {
  const found = await tx.db.tuples(
    sql`SELECT 1 FROM directory WHERE kind = ${kind} AND name = ${name} AND body IS NULL`,
  );
  return found.length > 0;
}

/** Those of the ids that a stored number has, even one that is set aside. */
async function storedIds(tx: Transaction, ids: string[], exceptName = ''): Promise<string[]> {
  const rows = await tx.db.tuples<[string]>(sql`SELECT claim FROM directory
    WHERE claim ${inTexts(ids)} AND kind = 'numbers' AND name <> ${exceptName}`);
  return rows.flat();
}

function asListUser({ name, claim, body }: StoredEntry): ListUser {
  return { name, phoneNumberId: claim as string, owner: JSON.parse(body as string).tenants?.[0] ?? '' };
}

function assignList(tx: Transaction, entry: StoredEntry): Promise<void> {
  const { name } = entry;
  return giveLists(tx, [asListUser(entry)], async (ids) => {
    const others = ids
      .flatMap((id) => numberWithPhoneNumberId(tx.settings.numbers, id) ?? [])
      .filter((number) => number.name !== name);
    return [...others.map(({ phoneNumberId }) => phoneNumberId), ...(await storedIds(tx, ids, name))];
  });
}

/** Takes all that the tenant had out of reach of the next one of its name. Returns false if there is more to do. */
async function retireTenant(tx: Transaction, name: string, version: number): Promise<boolean> {
  const tenant = `${name}${RETIRED}${version}`;
  if (!(await removeTenantEvents(tx, name)) || !(await removeTenantInbound(tx, name))) return false;
  if (!(await renameInAudit(tx, name, tenant)) || !(await renameInUsage(tx, name, tenant))) return false;
  if (!(await retireCampaigns(tx, name, tenant)) || !(await retireLimits(tx, name, tenant))) return false;

  await tx.db.run(sql`UPDATE streams SET tenant = ${tenant} WHERE tenant = ${name}`);
  await retireMedia(tx, name, tenant);
  return true;
}
