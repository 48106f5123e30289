import { spreadAccounts } from '../../core/leases.js';
import { SECOND_MS } from '../../core/scheduler/sliding-second.js';
import type { RowWrite } from '../../store/database.js';
import { procedure } from '../../store/procedure.js';
import { GREATEST, inTexts, NOTHING, type Sql, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';
import { journalPath, removeJournal } from '../../transport/journal.js';
import { restorePairLimits } from './admission/pair-limit.js';
import { recordDowntimes } from './downtimes.js';
import { allHolds, type StoredHold } from './holds.js';
import { members, offerAccounts, renewNode } from './nodes.js';
import { recoverAttempts } from './recovery.js';
import { wakeWaiting } from './waking.js';

const CLAIM: RowWrite = {
  kind: 'insert',
  table: 'leases',
  columns: { account: 'text', node: 'text', epoch: 'int', released_at: 'int' },
  onConflict:
    '(account) DO UPDATE SET node = excluded.node, epoch = excluded.epoch, released_at = excluded.released_at',
};

/** Between two runs on one machine, its clock may have been set forward. Only a longer gap proves that a second passed. */
const CLOCK_DOUBT_MS = 60_000;

interface Lease {
  account: string;
  node: string | null;
  epoch: number;
  /** No request of an earlier owner was written after this. */
  releasedAtMs: number;
}

export interface HeldLease extends Pick<Lease, 'account' | 'epoch'> {
  /** Lets a second pass since the last send that the owner before can have made. */
  waitMs: number;
  /** It should go to another node, once its requests have ended. */
  isSurplus: boolean;
}

/** All that this node holds, and not what has changed, so that a lost answer does no harm. */
export interface Holdings {
  leases: HeldLease[];
  /** Of the accounts that are new to it. */
  holds: StoredHold[];
}

interface Beat {
  /** Whether to look at the leases even if no node came or went. */
  review: boolean;
  /** The node is stopping, and wants no accounts. */
  retiring: boolean;
}

/** Renews this node's leases. Without `holdings`, it holds what it held before. */
export const heartbeat = procedure(
  async (tx, { review, retiring }: Beat): Promise<{ nowMs: number; holdings?: Holdings }> => {
    const { nowMs, changed } = await renewNode(tx);
    if (!review && !changed) return { nowMs };
    const offerChanged = await offerAccounts(tx, retiring ? [] : [...tx.settings.accounts.keys()]);
    if (changed || offerChanged) tx.announce({ kind: 'nodes' });
    const before = await allLeases(tx);
    const leases = await claimShare(tx, before, nowMs);
    return { nowMs, holdings: { leases, holds: await takeOver(tx, before, leases) } };
  },
  { ahead: true },
);

function allLeases({ db }: Transaction): Promise<Lease[]> {
  return db.all<Lease>(sql`SELECT account, node, epoch, released_at AS "releasedAtMs" FROM leases`);
}

/** Claims those of the accounts that should be this node's which have no living owner. Returns all that it holds. */
async function claimShare(tx: Transaction, stored: Lease[], nowMs: number): Promise<HeldLease[]> {
  const { node } = tx.session;
  const nodes = await members(tx);
  const leases = new Map(stored.map((lease) => [lease.account, lease]));
  const spread = spreadAccounts(nodes, new Map(stored.map((lease) => [lease.account, lease.node])));

  const claimed: Lease[] = [];
  for (const [account, wanted] of spread) {
    const { node: owner, epoch, releasedAtMs } = leases.get(account) ?? { node: null, epoch: 0, releasedAtMs: 0 };
    if (wanted !== node || nodes.some(({ id }) => id === owner)) continue;
    claimed.push({ account, node, epoch: epoch + 1, releasedAtMs: owner === null ? releasedAtMs : nowMs });
  }
  await recordDowntimes(
    tx,
    claimed.flatMap(({ account }) => leases.get(account) ?? []),
  );
  await tx.db.write(
    CLAIM,
    claimed.map((lease) => [lease.account, node, lease.epoch, lease.releasedAtMs]),
  );
  return [...stored.filter((lease) => lease.node === node), ...claimed].map(({ account, epoch, releasedAtMs }) => ({
    account,
    epoch,
    waitMs: Math.min(SECOND_MS, releasedAtMs + SECOND_MS - nowMs + (tx.db.shared ? 0 : CLOCK_DOUBT_MS)),
    isSurplus: spread.get(account) !== node,
  }));
}

/** Picks up the accounts that are new to this node where their last owner left off. Returns their holds. */
async function takeOver(tx: Transaction, before: Lease[], leases: HeldLease[]): Promise<StoredHold[]> {
  const { owned } = tx.session;
  const gained = new Set(leases.flatMap(({ account, epoch }) => (owned.get(account) === epoch ? [] : account)));
  tx.afterCommit.push(() => {
    owned.clear();
    for (const { account, epoch } of leases) owned.set(account, epoch);
  });
  if (gained.size === 0) return [];
  // The store's thread may have been replaced while this node's senders went on, so its own journal is not read.
  const others = before.filter(({ node }) => node !== null && node !== tx.session.node);
  const owners = new Map(others.map(({ account, node }) => [account, node as string]));
  await recoverAttempts(tx, new Map([...gained].map((account) => [account, owners.get(account)])));
  const stillNeeded = new Set(others.flatMap(({ account, node }) => (gained.has(account) ? [] : node)));
  for (const node of new Set(owners.values()))
    if (!stillNeeded.has(node)) tx.afterCommit.push(() => removeJournal(journalPath(tx.settings.store, node)));
  await restorePairLimits(
    tx,
    gained,
    new Set(leases.flatMap(({ account, epoch }) => (gained.has(account) && epoch > 1 ? account : []))),
  );
  tx.later(wakeForUploads, [...gained]);
  return (await allHolds(tx)).filter(({ account }) => gained.has(account));
}

/** The last owner's uploads ended with it, and a message that is woken asks for its own again. */
const wakeForUploads = procedure(
  (tx, accounts: string[]): Promise<void> => {
    const gained = new Set(accounts);
    return wakeWaiting(tx, 'upload', ({ number }) => (gained.has(tx.session.accountOf(number)) ? Infinity : 0));
  },
  { background: true },
);

/**
 * Gives accounts back, once their requests have ended. `quietMs` is how long ago this node last wrote one.
 * Safe to repeat: an account that has come back since has another epoch.
 */
export const release = procedure(
  async (tx, { leases, quietMs }: { leases: Pick<Lease, 'account' | 'epoch'>[]; quietMs: number }): Promise<void> => {
    const names = leases.map(({ account, epoch }) => `${account} ${epoch}`);
    await releaseWhere(tx, quietMs, sql`AND account || ' ' || epoch ${inTexts(names)}`);
  },
);

/** Gives everything back, so that the others need not wait for the leases to run out. */
export const leave = procedure(async (tx, quietMs: number): Promise<void> => {
  await tx.db.run(sql`DELETE FROM nodes WHERE id = ${tx.session.node}`);
  await releaseWhere(tx, quietMs, NOTHING);
});

async function releaseWhere(tx: Transaction, quietMs: number, condition: Sql): Promise<void> {
  const { node, owned } = tx.session;
  const releasedAtMs = (await tx.db.clockMs(tx.nowMs)) - Math.floor(Math.min(quietMs, SECOND_MS));
  const release = sql`UPDATE leases SET node = NULL, released_at = ${GREATEST}(released_at, ${releasedAtMs})
    WHERE node = ${node} ${condition} RETURNING account`;
  const released = await tx.db.tuples<[string]>(release);
  tx.announce({ kind: 'nodes' });
  tx.afterCommit.push(() => {
    for (const [account] of released) owned.delete(account);
  });
}
