import { FairlaneError } from '../../../core/refusal.js';
import type { EntryKind } from '../../../core/settings-change.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { selectCampaigns } from '../../campaigns/queries/records.js';
import type { Destination } from '../../events/queries/outbox.js';

const PAGE = 500;
const POSTS_AT_ONCE = 500;
const SELECT = 'SELECT kind, name, version, body, sealed, claim FROM directory';

/** Marks the name under which a deleted tenant's records wait for retention. No real name holds it. */
export const RETIRED = '~';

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

export const since = procedure((tx, version: number) =>
  tx.db.all<StoredEntry>(`${SELECT} WHERE version > ? ORDER BY version LIMIT ${PAGE}`, version),
);

export const get = procedure(async (tx, { kind, name }: EntryName): Promise<StoredEntry | undefined> => {
  const sql = `${SELECT} WHERE kind = ? AND name = ? AND body IS NOT NULL`;
  return (await tx.db.all<StoredEntry>(sql, kind, name))[0];
});

export const list = procedure(
  (tx, { kind, after, limit }: { kind: EntryKind; after: string; limit: number }) => {
    const sql = `${SELECT} WHERE kind = ? AND name > ? AND body IS NOT NULL ORDER BY name LIMIT ?`;
    return tx.db.all<StoredEntry>(sql, kind, after, limit);
  },
  { background: true },
);

/**
 * Writes the entry if its version is the next, which proves that the caller checked it against the whole directory.
 * False means "catch up and call again". `isHidden` is for an entry whose name the file uses, and whose work is the file's.
 */
export const write = procedure(
  async (tx, { entry, isHidden }: { entry: StoredEntry; isHidden: boolean }): Promise<boolean> => {
    const { kind, name, version, body, sealed, claim } = entry;
    // One writer at a time, over all nodes.
    await tx.db.all(`SELECT value FROM meta WHERE name = 'salt' FOR UPDATE`);
    if ((await tx.db.tuples('SELECT 1 FROM directory WHERE version >= ? LIMIT 1', version)).length > 0) return false;
    if (claim !== null) await refuseIfClaimed(tx, entry);
    if (body === null && !isHidden) {
      await refuseIfBusy(tx, entry);
      await dropHolds(tx, entry);
    }
    // Again when the name is reused: a node may have taken a last message before it heard of the deletion.
    const changesHands = kind === 'tenants' && !isHidden && (body === null || (await wasDeleted(tx, entry)));
    if (changesHands && !(await retireTenant(tx, entry))) return false;

    const upsert = `INSERT INTO directory VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (kind, name) DO UPDATE
      SET version = excluded.version, body = excluded.body, sealed = excluded.sealed, claim = excluded.claim`;
    await tx.db.run(upsert, kind, name, version, body, sealed, claim);
    tx.announce({ kind: 'directory' });
    return true;
  },
  { background: true },
);

export function claimConflict({ kind, name }: EntryName, holder: string): FairlaneError {
  const [field, fix] =
    kind === 'tenants'
      ? ['key', 'A key tells who is calling, so give each its own.']
      : ['phoneNumberId', 'List the number once, with all its tenants.'];
  const issue = { path: `${kind}.${name}.${field}`, message: `is already that of ${holder}. ${fix}` };
  return new FairlaneError('conflict', `${issue.path} ${issue.message}`, [issue]);
}

async function refuseIfClaimed(tx: Transaction, entry: StoredEntry): Promise<void> {
  const sql = 'SELECT name FROM directory WHERE claim = ? AND kind = ? AND name <> ?';
  const [holder] = await tx.db.tuples<[string]>(sql, entry.claim, entry.kind, entry.name);
  if (holder) throw claimConflict(entry, `${entry.kind}.${holder[0]}`);
}

/** An account's work is that of its numbers, which have to go first. */
async function refuseIfBusy(tx: Transaction, { kind, name }: EntryName): Promise<void> {
  if (kind === 'accounts') return;
  const sql = `SELECT CAST(SUM(n) AS BIGINT) FROM counts CROSS JOIN streams
    WHERE state IN ('queued', 'sending') AND streams.id = stream AND ${kind === 'tenants' ? 'tenant' : 'number'} = ?`;
  const open = (await tx.db.tuples<[number | null]>(sql, name))[0]?.[0];
  if (!open) return;
  const fix = 'Let them go, or cancel them and their campaigns, drafts too.';
  throw new FairlaneError('conflict', `${kind}.${name} still has messages queued or being sent (${open}). ${fix}`);
}

async function dropHolds(tx: Transaction, { kind, name }: EntryName): Promise<void> {
  if (kind === 'accounts') await tx.db.run('DELETE FROM holds WHERE account = ?', name);
  if (kind === 'numbers')
    await tx.db.run(`DELETE FROM holds WHERE scope IN ('number', 'outreach') AND subject = ?`, name);
}

async function wasDeleted(tx: Transaction, { kind, name }: EntryName): Promise<boolean> {
  const sql = 'SELECT 1 FROM directory WHERE kind = ? AND name = ? AND body IS NULL';
  return (await tx.db.tuples(sql, kind, name)).length > 0;
}

/** Takes all that the tenant had out of reach of the next one of its name. Returns false if there is more to do. */
async function retireTenant(tx: Transaction, { name, version }: StoredEntry): Promise<boolean> {
  const destination = JSON.stringify(['tenant', name] satisfies Destination);
  const posts = `SELECT id FROM outbox WHERE destination = ? LIMIT ${POSTS_AT_ONCE}`;
  if ((await tx.db.run(`DELETE FROM outbox WHERE id IN (${posts})`, destination)) === POSTS_AT_ONCE) return false;

  const tenant = `${name}${RETIRED}${version}`;
  await tx.db.run('UPDATE streams SET tenant = ? WHERE tenant = ?', tenant, name);
  await tx.db.run('UPDATE media SET tenant = ? WHERE tenant = ?', tenant, name);
  for (const campaign of await selectCampaigns(tx, 'WHERE tenant = ? FOR UPDATE', name)) {
    const body = JSON.stringify({ ...campaign, tenant });
    await tx.db.run('UPDATE campaigns SET tenant = ?, body = ? WHERE id = ?', tenant, body, campaign.id);
  }
  return true;
}
