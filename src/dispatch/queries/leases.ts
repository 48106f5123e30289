import { spreadAccounts } from '../../core/leases.js';
import type { Message } from '../../core/message.js';
import { SECOND_MS } from '../../core/scheduler/sliding-second.js';
import type { RowWrite } from '../../store/database.js';
import { procedure } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';
import { restorePairLimits } from './admission/pair-limit.js';
import { recordDowntimes } from './downtimes.js';
import { allHolds, type StoredHold } from './holds.js';
import { members, offerAccounts, renewNode } from './nodes.js';
import { endOpenAttempts, selectSending } from './record.js';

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
export interface Tenure {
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

/** Renews this node's leases. Without a `tenure`, it holds what it held before. */
export const heartbeat = procedure(
  async (tx, { review, retiring }: Beat): Promise<{ nowMs: number; tenure?: Tenure }> => {
    const { nowMs, changed } = await renewNode(tx);
    if (!review && !changed) return { nowMs };
    const offerChanged = await offerAccounts(tx, retiring ? [] : [...tx.settings.accounts.keys()]);
    if (changed || offerChanged) tx.announce({ kind: 'nodes' });
    const leases = await claimShare(tx, nowMs);
    return { nowMs, tenure: { leases, holds: await takeOver(tx, leases) } };
  },
  { ahead: true },
);

/** Claims those of the accounts that should be this node's which have no living owner. Returns all that it holds. */
async function claimShare(tx: Transaction, nowMs: number): Promise<HeldLease[]> {
  const { node } = tx.session;
  const nodes = await members(tx);
  const stored = await tx.db.all<Lease>('SELECT account, node, epoch, released_at AS "releasedAtMs" FROM leases');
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
async function takeOver(tx: Transaction, leases: HeldLease[]): Promise<StoredHold[]> {
  const { owned } = tx.session;
  const gained = new Set(leases.flatMap(({ account, epoch }) => (owned.get(account) === epoch ? [] : account)));
  tx.afterCommit.push(() => {
    owned.clear();
    for (const { account, epoch } of leases) owned.set(account, epoch);
  });
  if (gained.size === 0) return [];
  await recover(tx, gained);
  await restorePairLimits(
    tx,
    gained,
    new Set(leases.flatMap(({ account, epoch }) => (gained.has(account) && epoch > 1 ? account : []))),
  );
  return (await allHolds(tx)).filter(({ account }) => gained.has(account));
}

/** Whatever the owner before had in flight may or may not have reached the provider. If it lives, it will still say. */
async function recover(tx: Transaction, accounts: Set<string>): Promise<void> {
  const isGained = ({ stream }: Message): boolean =>
    accounts.has(tx.session.accountOf(tx.session.streams.get(stream).number));
  const ids = (await selectSending(tx)).filter(isGained).map(({ id }) => id);
  const error = { code: null, message: 'fairlane stopped before the provider answered.' };
  await endOpenAttempts(tx, ids, { kind: 'unknown', error });
}

/**
 * Hands accounts back, once their requests have ended. `quietMs` is how long ago this node last wrote one.
 * Safe to repeat: an account that has come back since has another epoch.
 */
export const release = procedure(
  async (tx, { leases, quietMs }: { leases: Pick<Lease, 'account' | 'epoch'>[]; quietMs: number }): Promise<void> => {
    const names = leases.map(({ account, epoch }) => `${account} ${epoch}`);
    await releaseWhere(tx, quietMs, `AND account || ' ' || epoch IN :texts`, names);
  },
);

/** Hands everything back, so that the others need not wait for the leases to run out. */
export const leave = procedure(async (tx, quietMs: number): Promise<void> => {
  await tx.db.run('DELETE FROM nodes WHERE id = ?', tx.session.node);
  await releaseWhere(tx, quietMs, '');
});

async function releaseWhere(tx: Transaction, quietMs: number, condition: string, ...params: string[][]): Promise<void> {
  const { node, owned } = tx.session;
  const releasedAtMs = (await tx.db.clockMs(tx.nowMs)) - Math.floor(Math.min(quietMs, SECOND_MS));
  const sql = `UPDATE leases SET node = NULL, released_at = GREATEST(released_at, ?)
    WHERE node = ? ${condition} RETURNING account`;
  const released = await tx.db.tuples<[string]>(sql, releasedAtMs, node, ...params);
  tx.announce({ kind: 'nodes' });
  tx.afterCommit.push(() => {
    for (const [account] of released) owned.delete(account);
  });
}
